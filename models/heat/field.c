#include "models/heat/field_state.h"

#include "base/memory.h"
#include "base/text.h"
#include "models/heat/laws.h"

/* A quarter of an inch, for a job that gives no plate. */
static const double default_thickness_mm = 6.35;

/* A plate with no edges ends here. Further costs address space, and nearer would send heat back. */
static const double plate_reach_mm = FIELD_REACH_MM + 200;

/* Smaller saves a level, and needs more cells to cover a large plate. */
static const double coarsest_mm = 100;

/* More allows a finer mesh, and lets a slip in a job take all of a host's memory. */
static const double most_fine_cells = 3e7;

/* In the beam's half-widths, how far a pool is followed. Less is quicker, and cuts a long one
 * short. */
static const double longest_pool = 40;

/* The share of the solidus's enthalpy from which metal counts towards the pool's bulk. Lower makes
 * the bulk smoother from tick to tick, and less like the pool. */
static const double nearly_molten = 0.85;

/* A coarse level steps at least this often. Less often is quicker, and holds its surface loss at a
 * value that is more out of date. */
static const double longest_lag_s = 1;

/* Any part is cold after two days. Stepping through more of a pause would only cost time. */
static const double longest_pause_s = 172800;

double field_fine_cells(const struct job *job, struct resolution resolution)
{
    const struct beam *beam = &job->beam;
    struct range x = job->substrate.x_mm;
    struct range y = job->substrate.y_mm;
    struct range z = job->substrate.z_mm;
    double width_mm = 3 * greater(beam->front_mm + beam->rear_mm, 2 * beam->half_width_mm) +
                      job->deposit.width_mm;
    double volume_mm3 = square(width_mm) * (2 * beam->depth_mm + 3 * job->deposit.layer_mm);
    if (!resolution.adaptive) {
        double thickness_mm = isnan(z.low) ? default_thickness_mm : z.high - z.low;
        volume_mm3 = (x.high - x.low) * (y.high - y.low) * thickness_mm;
    }
    return volume_mm3 / pow(resolution.element_mm, 3);
}

bool field_can_solve(const struct job *job, struct resolution resolution, struct error *err)
{
    double cells = field_fine_cells(job, resolution);
    if (isnan(cells))
        return refuse(err, "adaptive = no needs a substrate with x_mm and y_mm");
    if (cells > most_fine_cells)
        return refuse(err,
                      "element_mm = %g needs %.0f million cells, and the limit is %.0f million",
                      resolution.element_mm, cells / 1e6, most_fine_cells / 1e6);
    return true;
}

/* Heat must not cross a ghost cell within a step, or the edge of a level would act as insulation.
 */
static double longest_step_s(const struct field *field)
{
    float solidus = (float)enthalpy_at(&field->job, field->job.material.solidus_c - 1);
    double crossing_s =
        square(2 * field->resolution.element_mm) / laws_diffusivity(&field->stepper.laws, solidus);
    return lesser(1.001 * TICK_S, 0.4 * crossing_s);
}

struct field *field_create(const struct job *job, struct resolution resolution,
                           struct thread_pool *thread_pool)
{
    struct field *field = allocate(1, sizeof *field);
    double element_mm = resolution.element_mm;
    field->job = *job;
    field->resolution = resolution;
    field->stepper = (struct stepper){kernels_best(), laws_of(job), thread_pool};
    float melt_potential =
        curve_at(&field->stepper.laws.potential, (float)enthalpy_at(job, job->material.melt_c));
    if (!isnan(job->substrate.preheat_c))
        field->first_enthalpy = (float)enthalpy_at(job, job->substrate.preheat_c);
    field->melting_enthalpy =
        (struct range){nearly_molten * enthalpy_at(job, job->material.solidus_c),
                       enthalpy_at(job, job->material.liquidus_c)};
    field->longest_step_s = longest_step_s(field);
    field->now.dark_s = INFINITY;
    field->now.trail = trail_with_spacing(job->beam.half_width_mm / 2 / element_mm);

    int levels = resolution.adaptive ? (int)ceil(log2(coarsest_mm / element_mm)) + 1 : 1;
    source_init(&field->source, &job->beam, element_mm);
    pool_finder_init(&field->finder, melt_potential,
                     job->deposit.layer_mm > 0 ? job->deposit.width_mm / 2 / element_mm : 0);
    solid_init(&field->solid, (int)(plate_reach_mm / element_mm));
    if (resolution.keeps_height_map)
        height_map_init(&field->height_map, &field->solid);
    nest_init(&field->nest, element_mm, levels, resolution.margin_cells, resolution.lead_cells,
              field->first_enthalpy);
    return field;
}

void field_destroy(struct field *field)
{
    if (!field)
        return;
    source_release(&field->source);
    pool_finder_release(&field->finder);
    solid_release(&field->solid);
    height_map_release(&field->height_map);
    nest_release(&field->nest);
    free(field);
}

void field_copy(struct field *to, const struct field *from)
{
    to->now = from->now;
    solid_copy(&to->solid, &from->solid);
    height_map_copy(&to->height_map, &from->height_map);
    nest_copy(&to->nest, &from->nest);
}

static struct vec3 anchor_under(const struct job *job, struct vec3 first_lit)
{
    double top_mm = job->substrate.z_mm.high;
    first_lit.z = isnan(top_mm) ? first_lit.z - job->deposit.layer_mm : top_mm;
    return first_lit;
}

bool field_reaches(const struct job *job, struct vec3 first_lit, struct vec3 at, struct error *err)
{
    struct vec3 offset = vec3_sub(at, anchor_under(job, first_lit));
    if (greater(fabs(offset.x), greater(fabs(offset.y), fabs(offset.z))) > FIELD_REACH_MM)
        return refuse(err,
                      "the laser is lit at (%g, %g, %g) mm, more than %d mm from the start of "
                      "the part on its substrate",
                      at.x, at.y, at.z, FIELD_REACH_MM);
    return true;
}

/* Rounding to a nanometre removes the trace that the origin leaves in the last digits. */
static struct vec3 to_cells(const struct field *field, struct vec3 at_mm)
{
    struct vec3 offset = vec3_sub(at_mm, field->now.anchor_mm);
    offset = (struct vec3){round_to_decimals(offset.x, 6), round_to_decimals(offset.y, 6),
                           round_to_decimals(offset.z, 6)};
    return vec3_add(anchor_cells, vec3_scale(offset, 1 / field->resolution.element_mm));
}

static void place_substrate(struct field *field, struct vec3 first_lit)
{
    const struct job *job = &field->job;
    struct vec3 anchor = field->now.anchor_mm = anchor_under(job, first_lit);
    struct range x = job->substrate.x_mm;
    struct range y = job->substrate.y_mm;
    double bottom_mm = job->substrate.z_mm.low;
    if (isnan(bottom_mm))
        bottom_mm = anchor.z - default_thickness_mm;

    /* fmax and fmin pass over NAN, which leaves an edge that was not given out of reach. */
    double far = plate_reach_mm;
    struct vec3 low =
        to_cells(field, (struct vec3){fmin(fmax(x.low, anchor.x - far), anchor.x + far),
                                      fmin(fmax(y.low, anchor.y - far), anchor.y + far),
                                      fmax(bottom_mm, anchor.z - far)});
    struct vec3 high = to_cells(
        field, (struct vec3){fmax(fmin(x.high, anchor.x + far), anchor.x - far),
                             fmax(fmin(y.high, anchor.y + far), anchor.y - far), anchor.z});
    double rounding = 0.5 / COLUMNS_PER_CELL;
    int top = steps_of(high.z);
    solid_place_plate(
        &field->solid,
        (struct box){{column_at(low.x + rounding), column_at(low.y + rounding),
                      int_min(steps_of(low.z), top - 1)},
                     {column_at(high.x + rounding), column_at(high.y + rounding), top}});
}

static struct box cube_around(struct vec3 centre, double radius)
{
    return (struct box){{floor_to_int(centre.x - radius), floor_to_int(centre.y - radius),
                         floor_to_int(centre.z - radius)},
                        {floor_to_int(centre.x + radius) + 1, floor_to_int(centre.y + radius) + 1,
                         floor_to_int(centre.z + radius) + 1}};
}

/* The cells that must be on the finest level while the beam moves between two places. */
static struct box fine_region(const struct field *field, struct vec3 from, struct vec3 to,
                              struct box heated)
{
    const struct job *job = &field->job;
    double per_mm = 1 / field->resolution.element_mm;
    double radius = job->deposit.width_mm / 2 * per_mm + 0.5;
    struct box bead = box_union(cube_around(from, radius), cube_around(to, radius));
    bead.low[AXIS_Z] = floor_to_int(to.z - SETTLING_HEIGHTS * job->deposit.layer_mm * per_mm);
    bead.high[AXIS_Z] = floor_to_int(to.z) + 1;
    struct box essential = box_grown(box_union(bead, heated), 1);

    struct box bounds = solid_bounds(&field->solid);
    if (!field->resolution.adaptive)
        return box_union(essential, bounds);

    struct box wanted = cube_around(to, field->resolution.fine_radius_mm * per_mm);
    struct box pool = field->now.pool.cells;
    if (!box_is_empty(box_overlap(pool, essential)))
        wanted = box_union(
            wanted, box_overlap(box_grown(pool, field->resolution.margin_cells),
                                cube_around(to, longest_pool * job->beam.half_width_mm * per_mm)));
    return box_union(essential, box_overlap(wanted, bounds));
}

static void step_unheated(struct field *field, int rank, double duration_s)
{
    struct level *level = &field->nest.levels[rank];
    struct level *parent = nest_parent(&field->nest, rank);
    field->now.lost_j += step_begin(&field->stepper, level, parent, duration_s);
    step_finish(&field->stepper, level, parent, duration_s, false);
}

/* Each coarse level waits as long as it can and still catch up in one step. */
static void step_coarse_levels(struct field *field, double duration_s)
{
    for (int rank = field->nest.finest + 1; rank < field->nest.count; rank++) {
        struct level *level = &field->nest.levels[rank];
        level->owed_s += duration_s;
        double limit_s = step_limit_s(&field->stepper, level, level->hottest_enthalpy);
        if (level->owed_s + duration_s < lesser(limit_s, longest_lag_s))
            continue;
        step_unheated(field, rank, level->owed_s);
        level->owed_s = 0;
    }
}

static void find_pool(struct field *field, struct box search)
{
    field->now.pool = pool_find(&field->finder, &field->nest.levels[0], search, &field->now.trail);
}

static void lay_bead(struct field *field, struct vec3 from, struct vec3 to)
{
    double per_mm = 1 / field->resolution.element_mm;
    double width = field->job.deposit.width_mm * per_mm;
    double height = field->job.deposit.layer_mm * per_mm;
    struct box changed;
    if (height == 0 || !solid_lay(&field->solid, from, to, width, height, &changed))
        return;
    if (!box_is_empty(changed))
        nest_remeasure(&field->nest, &field->solid, changed);
    if (field->resolution.keeps_height_map)
        height_map_lay(&field->height_map, &field->solid, to, width / 2);
}

static void heat(struct field *field, struct vec3 from, struct vec3 to, double power_w,
                 double duration_s)
{
    struct field_progress *now = &field->now;
    struct level *level = &field->nest.levels[0];
    struct level *parent = nest_parent(&field->nest, 0);
    trail_extend(&now->trail, to);
    struct vec3 middle = vec3_between(from, to, 0.5);
    struct box heated = source_reach(&field->source, middle, now->trail.heading);

    nest_cover(&field->nest, &field->solid, fine_region(field, from, to, heated));
    lay_bead(field, from, to);

    now->lost_j += step_begin(&field->stepper, level, parent, duration_s);
    double met_w =
        source_shine(&field->source, &field->solid, level, middle, now->trail.heading, power_w);
    step_finish(&field->stepper, level, parent, duration_s, true);
    step_coarse_levels(field, duration_s);
    find_pool(field, heated);
    now->offered_j += power_w * duration_s;
    now->absorbed_j += met_w * duration_s;
    now->met_share = met_w / power_w;
}

static void advance_lit(struct field *field, const struct stroke *stroke)
{
    if (!field_has_begun(field))
        place_substrate(field, stroke->from);
    struct trail *trail = &field->now.trail;
    struct vec3 from = to_cells(field, stroke->from);
    struct vec3 to = to_cells(field, stroke->to);
    /* A pool that outlives a pause, as at a change of layer, still lies along the path before. */
    bool has_frozen = field->now.dark_s > 0 && box_is_empty(field->now.pool.cells);
    if (has_frozen || plan_length(vec3_sub(from, trail->beam)) > trail->spacing)
        trail_start(trail, from);
    field->now.dark_s = 0;

    /* The source stands still for each piece, so a piece is short beside the beam. */
    double longest = greater(lesser(field->source.half_width, field->source.front) / 2, 0.5);
    int pieces = 1 + (int)greater(vec3_distance(from, to) / longest,
                                  stroke->duration_s / field->longest_step_s);
    for (int i = 0; i < pieces; i++)
        heat(field, vec3_between(from, to, (double)i / pieces),
             vec3_between(from, to, (i + 1.0) / pieces),
             stroke->power_w * field->job.beam.absorptivity, stroke->duration_s / pieces);
}

/* Detail fades as the part cools. A level goes once heat has spread over several coarser cells. */
static bool finest_is_needless(const struct field *field)
{
    const struct nest *nest = &field->nest;
    double coarser_mm = field->resolution.element_mm * (2 << nest->finest);
    return nest->finest + 1 < nest->count && box_is_empty(field->now.pool.cells) &&
           field->now.dark_s * laws_diffusivity(&field->stepper.laws, 0) > 16 * square(coarser_mm);
}

static void advance_dark(struct field *field, double duration_s)
{
    struct field_progress *now = &field->now;
    struct nest *nest = &field->nest;
    now->met_share = 0;
    while (duration_s > 1e-9) {
        double step_s = lesser(duration_s, greater(field->longest_step_s, now->dark_s / 50));
        if (finest_is_needless(field))
            nest_drop_finest(nest);
        struct level *finest = &nest->levels[nest->finest];
        step_unheated(field, nest->finest, step_s + finest->owed_s);
        finest->owed_s = 0;
        step_coarse_levels(field, step_s);
        if (box_is_empty(now->pool.cells))
            now->pool = (struct pool){0};
        else
            find_pool(field, now->pool.cells);
        now->dark_s += step_s;
        duration_s -= step_s;
    }
}

void field_advance(struct field *field, const struct stroke *stroke)
{
    if (stroke->power_w > 0 && stroke->duration_s > 0)
        advance_lit(field, stroke);
    else if (field_has_begun(field))
        advance_dark(field, lesser(stroke->duration_s, longest_pause_s));
}
