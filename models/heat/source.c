#include "models/heat/source.h"

#include "proto/base/memory.h"

/* In semi-axes. Less than a thousandth of the power lies further out. */
static const double cut_off = 1.55;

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
    };
    double longest = greater(source->half_width, greater(source->front, source->rear));
    double columns = COLUMNS_PER_CELL * (2 * cut_off * longest + 2);
    source->scratch =
        make_room(NULL, &source->scratch_capacity,
                  (size_t)(square(columns) + cut_off * source->depth + 3), sizeof *source->scratch);
}

void source_release(struct source *source)
{
    free(source->scratch);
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

static float ray_weight(const struct source *source, struct vec3 offset, struct vec3 heading)
{
    double along = plan_dot(offset, heading);
    double radius_squared = square(along / (along > 0 ? source->front : source->rear)) +
                            square(plan_cross(heading, offset) / source->half_width);
    return radius_squared < square(cut_off) ? expf(-3 * (float)radius_squared) : 0;
}

/* How a ray's power divides among the cells of a span. Neighbouring rays mostly meet the same. */
struct ray {
    struct span span;
    int first_cell, cell_count;
    float *shares;
};

static void aim_ray(struct ray *ray, struct span span, const struct source *source, double beam_z)
{
    double top = lesser((double)span.high / STEPS_PER_CELL, beam_z);
    double bottom = greater((double)span.low / STEPS_PER_CELL, beam_z - cut_off * source->depth);
    ray->span = span;
    ray->cell_count = 0;
    if (top <= bottom + 1e-3 || top < beam_z - source->depth)
        return;

    double scale = sqrt(3) / source->depth;
    double below = erff((float)(scale * (beam_z - bottom)));
    double total = below - erff((float)(scale * (beam_z - top)));
    ray->first_cell = floor_to_int(bottom);
    for (int cell = ray->first_cell; cell < top; cell++) {
        double above = erff((float)(scale * (beam_z - lesser(cell + 1, top))));
        ray->shares[ray->cell_count++] = (float)((below - above) / total);
        below = above;
    }
}

double source_shine(struct source *source, const struct solid *solid, struct level *level,
                    struct vec3 at, struct vec3 heading, double power_w)
{
    struct box columns = box_refined(source_reach(source, at, heading));
    columns = box_side(columns, AXIS_Z, 0);
    float *weight = source->scratch;
    double total = 0;
    FOR_EACH_CELL (c, columns) {
        struct vec3 offset = {column_centre(c.at[0]) - at.x, column_centre(c.at[1]) - at.y, 0};
        *weight = ray_weight(source, offset, heading);
        total += *weight++;
    }

    struct ray ray = {.shares = weight};
    int deepest = steps_of(at.z - cut_off * source->depth) - 1;
    double met_w = 0;
    weight = source->scratch;
    FOR_EACH_CELL (c, columns) {
        float ray_w = *weight++ * (float)(power_w / total);
        if (ray_w == 0)
            continue;
        struct span span = column_span_below(solid_column(solid, c.at[0], c.at[1]), steps_of(at.z));
        span.low = int_max(span.low, deepest); /* spans that differ only below that are alike */
        if (span.low != ray.span.low || span.high != ray.span.high)
            aim_ray(&ray, span, source, at.z);
        if (ray.cell_count == 0)
            continue;
        struct cell first = {{c.at[0] >> 1, c.at[1] >> 1, ray.first_cell}};
        float *cell_w = &level->mesh.power_w[level_index(level, first)];
        for (int i = 0; i < ray.cell_count; i++)
            cell_w[i] += ray_w * ray.shares[i];
        met_w += ray_w;
    }
    return met_w;
}
