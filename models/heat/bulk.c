#include "models/heat/bulk.h"

/* Metal that is nearly molten lies within this many cells of the pool. */
enum { FRINGE = 2 };

/* These keep the moments steady as a pool shrinks to nothing. */
static const double least_volume = 0.05, least_variance = 0.01;

/* Sums of a quantity and its square, weighted by volume. */
struct sums {
    double plain, squared;
};

struct stack_sums {
    float volume, superheat, below, below_squared;
};

static struct stack_sums sum_stack(const struct level *level, struct cell lowest, int end,
                                   double beam_z, struct range melting)
{
    struct stack_sums sums = {0};
    const float low = (float)melting.low;
    const float per_enthalpy = (float)(1 / (melting.high - melting.low));
    ptrdiff_t i = level_index(level, lowest);
    for (int z = lowest.at[AXIS_Z]; z < end; z++, i++) {
        if (level->mesh.enthalpy[i] <= low)
            continue;
        float progress = (level->mesh.enthalpy[i] - low) * per_enthalpy;
        float share = progress < 1 ? progress : 1;
        float volume = share * level->shapes[i].volume;
        float below = (float)(beam_z - z - 0.5);
        sums.volume += volume;
        sums.superheat += (progress - share) * level->shapes[i].volume;
        sums.below += volume * below;
        sums.below_squared += volume * below * below;
    }
    return sums;
}

static void add(struct sums *sums, double volume, double value)
{
    sums->plain += volume * value;
    sums->squared += volume * value * value;
}

static double spread_of(struct sums sums, double volume)
{
    return sqrt(greater(sums.squared / volume - square(sums.plain / volume), 0) + least_variance);
}

struct bulk bulk_measure(const struct level *level, struct box pool, const struct trail *trail,
                         struct range melting)
{
    struct vec3 beam = trail->beam;
    struct cell lit = {{floor_to_int(beam.x), floor_to_int(beam.y), floor_to_int(beam.z - 0.5)}};
    struct box cells = box_overlap(box_grown(box_union(pool, box_of(lit)), FRINGE), level->box);
    int end = int_min(cells.high[AXIS_Z], floor_to_int(beam.z) + 1);

    double volume = least_volume;
    double superheat = least_volume;
    double ahead_below = 0;
    struct sums ahead = {0};
    struct sums left = {0};
    struct sums below = {0};
    struct box floor = box_side(cells, AXIS_Z, 0);
    FOR_EACH_CELL (c, floor) {
        struct stack_sums stack = sum_stack(level, c, end, beam.z, melting);
        if (stack.volume == 0)
            continue;
        struct vec3 offset = {c.at[AXIS_X] + 0.5 - beam.x, c.at[AXIS_Y] + 0.5 - beam.y, 0};
        volume += stack.volume;
        superheat += stack.superheat;
        add(&ahead, stack.volume, plan_dot(trail->heading, offset));
        add(&left, stack.volume, plan_cross(trail->heading, offset));
        below.plain += stack.below;
        below.squared += stack.below_squared;
        ahead_below += stack.below * plan_dot(trail->heading, offset);
    }

    struct bulk bulk = {
        .size = cbrt(volume),
        .superheat = cbrt(superheat),
        .ahead = ahead.plain / volume,
        .below = below.plain / volume,
        .along_spread = spread_of(ahead, volume),
        .across_spread = spread_of(left, volume),
        .down_spread = spread_of(below, volume),
    };
    bulk.tilt = (ahead_below / volume - bulk.ahead * bulk.below) / bulk.along_spread;
    return bulk;
}
