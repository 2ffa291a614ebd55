/* Reading a field: its outputs, the heat and metal near the beam, its energy and its cells. */
#include "models/heat/field_state.h"

#include "base/text.h"
#include "models/heat/laws.h"

static float temp_of(const struct field *field, float enthalpy)
{
    return curve_at(&field->stepper.laws.temp_c, enthalpy);
}

static struct vec3 field_origin_mm(const struct field *field)
{
    return vec3_sub(field->now.anchor_mm, vec3_scale(anchor_cells, field->resolution.element_mm));
}

void field_outputs(const struct field *field, double output[POOL_OUTPUTS])
{
    const struct pool *pool = &field->now.pool;
    double hottest = field_has_begun(field) ? pool->peak_enthalpy : field->first_enthalpy;
    for (int rank = field->nest.finest; rank < field->nest.count; rank++)
        hottest = greater(hottest, field->nest.levels[rank].hottest_enthalpy);
    for (int i = 0; i < POOL_OUTPUTS; i++)
        output[i] = NAN;
    output[PEAK_TEMP_C] = temp_of(field, (float)hottest);
    output[LENGTH_MM] = pool->length * field->resolution.element_mm;
    output[WIDTH_MM] = pool->width * field->resolution.element_mm;
    output[DEPTH_MM] = pool->depth * field->resolution.element_mm;
}

struct vec3 field_anchor_mm(const struct field *field)
{
    return field->now.anchor_mm;
}

bool field_buries(const struct field *field, double z_mm)
{
    return z_mm < field->now.anchor_mm.z - field->job.beam.depth_mm / 4;
}

double field_dark_s(const struct field *field)
{
    return field->now.dark_s;
}

static double over_node(double z)
{
    return z + 0.5 - floor(z + 0.5);
}

struct beam_pose field_beam_pose(const struct field *field)
{
    struct vec3 beam = field->now.trail.beam;
    return (struct beam_pose){
        .off_node = square(beam.x - floor(beam.x) - 0.5) + square(beam.y - floor(beam.y) - 0.5),
        .node_above = over_node(beam.z),
        .pool_ahead_mm = field->now.pool.ahead * field->resolution.element_mm,
        .pool_left_mm = field->now.pool.left * field->resolution.element_mm,
        .met_share = field->now.met_share,
    };
}

void field_deficit(const struct field *field, struct deficit strips[DEFICIT_STRIPS])
{
    double radius = field->job.deposit.width_mm / 2 / field->resolution.element_mm;
    height_map_deficit(&field->height_map, &field->solid, &field->now.trail, radius, strips);
}

double field_plate_deficit_mm(const struct field *field, double reach_mm)
{
    double element_mm = field->resolution.element_mm;
    struct vec3 origin_mm = field_origin_mm(field);
    struct vec3 beam_mm = vec3_scale(field->now.trail.beam, element_mm);
    const double origin[] = {origin_mm.x, origin_mm.y};
    const double beam[] = {beam_mm.x, beam_mm.y};
    const struct range edges[] = {field->job.substrate.x_mm, field->job.substrate.y_mm};
    double height_mm = beam_mm.z - anchor_cells.z * element_mm;
    double deficit_mm = 0;
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
        for (int side = 0; side < 2; side++) {
            double edge = (side ? edges[axis].high : edges[axis].low) - origin[axis];
            int column = (side ? field->solid.plate.high : field->solid.plate.low)[axis];
            double weight = 1 - (square(edge - beam[axis]) + square(height_mm)) / square(reach_mm);
            if (weight > 0)
                deficit_mm += square(weight) * (side ? 1 : -1) *
                              round_to_decimals(edge - column * element_mm / COLUMNS_PER_CELL, 6);
        }
    return deficit_mm;
}

double field_bend_rad(const struct field *field, double length_mm)
{
    return trail_bend_rad(&field->now.trail, length_mm / field->resolution.element_mm);
}

static struct vec3 near_beam(const struct field *field, struct vec3 offset_mm)
{
    const struct trail *trail = &field->now.trail;
    struct vec3 ahead = trail->heading;
    struct vec3 turned = {offset_mm.x * ahead.x - offset_mm.y * ahead.y,
                          offset_mm.x * ahead.y + offset_mm.y * ahead.x, offset_mm.z};
    return vec3_add(trail->beam, vec3_scale(turned, 1 / field->resolution.element_mm));
}

static struct probe probe_at(const struct field *field, struct vec3 place)
{
    const struct level *level = &field->nest.levels[0];
    const struct heat_mesh *mesh = &level->mesh;
    struct vec3 at = vec3_sub(place, (struct vec3){0.5, 0.5, 0.5});
    struct cell corner = {{floor_to_int(at.x), floor_to_int(at.y), floor_to_int(at.z)}};

    /* The box grown by its ghosts reaches past all metal that is near the beam. */
    struct box corners = level->box;
    for (int axis = 0; axis < AXES; axis++)
        corners.low[axis]--;
    if (field->nest.finest > 0 || !box_holds(&corners, corner))
        return (struct probe){temp_of(field, 0), 0};

    float x = (float)(at.x - corner.at[0]);
    float y = (float)(at.y - corner.at[1]);
    float z = (float)(at.z - corner.at[2]);
    const float plan_weights[4] = {(1 - x) * (1 - y), (1 - x) * y, x * (1 - y), x * y};
    float volume = 0;
    float energy = 0;
    for (int k = 0; k < 4; k++) {
        ptrdiff_t i =
            level_index(level, corner) + k / 2 * mesh->stride[0] + k % 2 * mesh->stride[1];
        float lower = plan_weights[k] * (1 - z) * mesh->volume_mm3[i];
        float upper = plan_weights[k] * z * mesh->volume_mm3[i + 1];
        volume += lower + upper;
        energy += lower * mesh->enthalpy[i] + upper * mesh->enthalpy[i + 1];
    }
    /* The temperature fades to the ambient as the metal runs out, instead of jumping to it. */
    float cell_mm3 = level->finest_mm * level->finest_mm * level->finest_mm;
    return (struct probe){temp_of(field, energy / (float)greater(volume, 0.1 * cell_mm3)),
                          volume / cell_mm3};
}

struct probe field_probe(const struct field *field, struct vec3 from_beam_mm)
{
    return probe_at(field, near_beam(field, from_beam_mm));
}

struct pool_floor field_pool_floor(const struct field *field)
{
    const struct pool *pool = &field->now.pool;
    struct vec3 beam = field->now.trail.beam;
    struct vec3 at = box_is_empty(pool->cells) ? beam : pool->floor;
    return (struct pool_floor){
        .node_above = over_node(at.z),
        .away_mm = plan_length(vec3_sub(at, beam)) * field->resolution.element_mm,
        .over_c = probe_at(field, (struct vec3){at.x, at.y, at.z + 1}).temp_c,
        .under_c = probe_at(field, (struct vec3){at.x, at.y, at.z - 1}).temp_c,
    };
}

struct bulk field_pool_bulk(const struct field *field)
{
    return bulk_measure(&field->nest.levels[0], field->now.pool.cells, &field->now.trail,
                        field->melting_enthalpy);
}

double field_drop_mm(const struct field *field, struct vec3 from_beam_mm, double deepest_mm)
{
    struct vec3 at = near_beam(field, from_beam_mm);
    double x = at.x * COLUMNS_PER_CELL - 0.5;
    double y = at.y * COLUMNS_PER_CELL - 0.5;
    int first_x = floor_to_int(x);
    int first_y = floor_to_int(y);
    int beam = steps_of(at.z);
    double step_mm = field->resolution.element_mm / STEPS_PER_CELL;
    double mean_mm = 0;
    for (int i = first_x; i <= first_x + 1; i++)
        for (int j = first_y; j <= first_y + 1; j++) {
            struct span below = column_span_below(solid_column(&field->solid, i, j), beam);
            double drop_mm = below.high > below.low ? (beam - below.high) * step_mm : deepest_mm;
            mean_mm += (1 - fabs(x - i)) * (1 - fabs(y - j)) * clamp(drop_mm, 0, deepest_mm);
        }
    return mean_mm;
}

struct energy field_energy(const struct field *field)
{
    const struct solid *solid = &field->solid;
    double plate_mm3 = (double)box_cell_count(solid->plate) * pow(field->resolution.element_mm, 3) /
                       (COLUMNS_PER_CELL * COLUMNS_PER_CELL * STEPS_PER_CELL);
    double stored_j = -plate_mm3 * field->first_enthalpy;
    for (int rank = field->nest.finest; rank < field->nest.count; rank++) {
        const struct level *level = &field->nest.levels[rank];
        FOR_EACH_CELL (c, level->box) {
            ptrdiff_t i = level_index(level, c);
            stored_j += (double)level->mesh.enthalpy[i] * level->mesh.volume_mm3[i];
        }
    }
    return (struct energy){field->now.offered_j, field->now.absorbed_j, stored_j,
                           field->now.lost_j};
}

/* The largest box about the metal's centroid that fits in the cell. */
static struct field_cell describe(const struct field *field, const struct level *level,
                                  struct cell cell)
{
    ptrdiff_t i = level_index(level, cell);
    const struct shape *shape = &level->shapes[i];
    double size = 1 << level->rank;
    double low[AXES];
    double high[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        double offset = shape->moment[axis] / shape->volume;
        low[axis] = cell.at[axis] * size + 2 * greater(offset, 0);
        high[axis] = (cell.at[axis] + 1) * size + 2 * lesser(offset, 0);
    }
    double element_mm = field->resolution.element_mm;
    struct vec3 origin_mm = field_origin_mm(field);
    return (struct field_cell){
        vec3_add(origin_mm, vec3_scale((struct vec3){low[0], low[1], low[2]}, element_mm)),
        vec3_add(origin_mm, vec3_scale((struct vec3){high[0], high[1], high[2]}, element_mm)),
        temp_of(field, level->mesh.enthalpy[i]),
        level->rank,
    };
}

void field_visit(const struct field *field, void (*visit)(void *, const struct field_cell *),
                 void *context)
{
    for (int rank = field->nest.finest; rank < field->nest.count; rank++) {
        const struct level *level = &field->nest.levels[rank];
        FOR_EACH_CELL (c, level->box)
            if (level->mesh.volume_mm3[level_index(level, c)] > 0) {
                struct field_cell cell = describe(field, level, c);
                visit(context, &cell);
            }
    }
}
