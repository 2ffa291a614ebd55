#include "models/heat/source.h"

#include "base/memory.h"

/* In semi-axes. Less than a thousandth of the power lies further out. */
static const double cut_off = 1.55;

/* Of its outer diameter. */
static const double hole_of_ring = 0.6;

/* In cells. A finite element loads each node by a shape function whose variance is 1/6. Cells and
 * their columns give about 1/14, and a wider bell adds the rest, but never so much wider that it
 * would spill past a wall. Nor may it be narrow enough to fall between the columns' centres. */
static double semi_axis(double length_mm, double element_mm)
{
    double cells = length_mm / element_mm;
    double widened = sqrt(square(cells) + 6 * (1.0 / 6 - 1.0 / 14));
    return greater(lesser(widened, 1.03 * cells), 1.0 / COLUMNS_PER_CELL);
}

void source_init(struct source *source, const struct beam *beam, double element_mm)
{
    *source = (struct source){
        .half_width = semi_axis(beam->half_width_mm, element_mm),
        .depth = semi_axis(beam->depth_mm, element_mm),
        .front = semi_axis(beam->front_mm, element_mm),
        .rear = semi_axis(beam->rear_mm, element_mm),
        .profile = (enum profile)beam->profile,
        .kernels = kernels_best(),
    };
    source->deepest = (int)(cut_off * source->depth * STEPS_PER_CELL);
    source->above = allocate_floats((size_t)source->deepest + 1);
    for (int step = 0; step <= source->deepest; step++)
        source->above[step] = (float)erf(sqrt(3) * step / (source->depth * STEPS_PER_CELL));

    double longest = greater(source->half_width, greater(source->front, source->rear));
    size_t columns = COLUMNS_PER_CELL * (size_t)(2 * cut_off * longest + 2);
    source->weights = allocate_floats(columns * round_up(columns, VECTOR_FLOATS));
    source->shares = allocate_floats((size_t)source->deepest / STEPS_PER_CELL + 2);
}

void source_release(struct source *source)
{
    free(source->above);
    free(source->weights);
    free(source->shares);
}

/* How far it extends in a direction whose cosine to the heading is given. */
static double extent(const struct source *source, double cosine)
{
    double along = cosine > 0 ? source->front : source->rear;
    return cut_off *
           sqrt(square(along * cosine) + square(source->half_width) * (1 - square(cosine)));
}

struct box source_reach(const struct source *source, struct vec3 at, struct vec3 heading)
{
    return (struct box){{floor_to_int(at.x - extent(source, -heading.x)),
                         floor_to_int(at.y - extent(source, -heading.y)),
                         floor_to_int(at.z - cut_off * source->depth)},
                        {floor_to_int(at.x + extent(source, heading.x)) + 1,
                         floor_to_int(at.y + extent(source, heading.y)) + 1,
                         floor_to_int(at.z) + 1}};
}

/* Over the columns' centres. `unit` is the direction to measure in, over the length to measure by.
 */
static struct ramp ramp_of(struct box columns, struct vec3 from, struct vec3 unit)
{
    struct vec3 first = {column_centre(columns.low[0]), column_centre(columns.low[1]), 0};
    return (struct ramp){(float)plan_dot(vec3_sub(first, from), unit),
                         (float)(unit.x / COLUMNS_PER_CELL), (float)(unit.y / COLUMNS_PER_CELL)};
}

static struct bell bell_over(const struct source *source, struct box columns, struct vec3 at,
                             struct vec3 heading)
{
    struct vec3 left = {-heading.y / source->half_width, heading.x / source->half_width, 0};
    return (struct bell){
        .rows = columns.high[0] - columns.low[0],
        .columns = (int)round_up((size_t)(columns.high[1] - columns.low[1]), VECTOR_FLOATS),
        .along = ramp_of(columns, at, heading),
        .across = ramp_of(columns, at, left),
        .front = (float)source->front,
        .rear = (float)source->rear,
        .cut_off = (float)cut_off,
        .hole_squared = (float)(source->profile == PROFILE_RING ? square(hole_of_ring * SPOT_RADIUS)
                                                                : -square(cut_off)),
        .rim_squared = (float)(source->profile == PROFILE_GAUSSIAN ? 0 : square(SPOT_RADIUS)),
        /* An edge is a column wide, or the power would jump as columns cross it. */
        .per_edge_squared = (float)(source->half_width * COLUMNS_PER_CELL / (2 * SPOT_RADIUS)),
    };
}

/* The cells that a ray heats. Neighbouring rays mostly meet the same span. */
struct ray {
    struct span span;
    int first_cell, cell_count;
};

static struct ray aim_ray(struct source *source, struct span span, int beam)
{
    struct ray ray = {span, floor_to_int((double)span.low / STEPS_PER_CELL)};
    if (span.high <= span.low || beam - span.high > source->depth * STEPS_PER_CELL)
        return ray;
    float scale = 1 / (source->above[beam - span.low] - source->above[beam - span.high]);
    for (int low = span.low; low < span.high; ray.cell_count++) {
        int high = int_min((ray.first_cell + ray.cell_count + 1) * STEPS_PER_CELL, span.high);
        source->shares[ray.cell_count] =
            scale * (source->above[beam - low] - source->above[beam - high]);
        low = high;
    }
    return ray;
}

double source_shine(struct source *source, const struct solid *solid, struct level *level,
                    struct vec3 at, struct vec3 heading, double power_w)
{
    struct box columns = box_side(box_refined(source_reach(source, at, heading)), AXIS_Z, 0);
    struct bell bell = bell_over(source, columns, at, heading);
    float w_per_weight = (float)(power_w / source->kernels->bell_values(&bell, source->weights));

    struct ray ray = {0};
    int beam = steps_of(at.z);
    double met_w = 0;
    FOR_EACH_CELL (c, columns) {
        float weight =
            source->weights[(c.at[0] - columns.low[0]) * bell.columns + c.at[1] - columns.low[1]];
        if (weight == 0)
            continue;
        struct span span = column_span_below(solid_column(solid, c.at[0], c.at[1]), beam);
        span = (struct span){int_max(span.low, beam - source->deepest), int_min(span.high, beam)};
        if (span.low != ray.span.low || span.high != ray.span.high)
            ray = aim_ray(source, span, beam);
        if (ray.cell_count == 0)
            continue;
        struct cell first = {{c.at[0] >> 1, c.at[1] >> 1, ray.first_cell}};
        float *cell_w = &level->mesh.power_w[level_index(level, first)];
        float ray_w = weight * w_per_weight;
        for (int i = 0; i < ray.cell_count; i++)
            cell_w[i] += ray_w * source->shares[i];
        met_w += ray_w;
    }
    return met_w;
}
