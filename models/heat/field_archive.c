/* A field's state, for checkpoints. What can be derived exactly is left out. */
#include <string.h>

#include "base/memory.h"
#include "models/heat/field_state.h"

static void archive_box(struct archive *archive, struct box *box, int furthest)
{
    for (int axis = 0; axis < AXES; axis++) {
        archive_int(archive, &box->low[axis], -furthest, furthest);
        archive_int(archive, &box->high[axis], box->low[axis], furthest);
    }
}

static bool column_is_sound(const struct column *column, int furthest)
{
    int below = -furthest;
    int count = column_span_count(column);
    for (int i = 0; i < SPANS_PER_COLUMN; i++) {
        struct span span = column->spans[i];
        if (i < count ? span.low < below || span.high > furthest : span.low || span.high)
            return false;
        below = span.high;
    }
    return true;
}

static void archive_solid(struct archive *archive, struct solid *solid)
{
    struct box world = solid_world(solid);
    int steps = world.high[AXIS_Z];
    archive_box(archive, &solid->plate, steps);
    archive_box(archive, &solid->deposit, steps);
    archive_require(archive, box_covers(world, solid->plate) && box_covers(world, solid->deposit));
    solid_place_plate(solid, solid->plate);

    int count = (int)solid->tile_count;
    int slots = solid->tiles_across * solid->tiles_across;
    archive_int(archive, &count, 0, slots);
    for (int i = 0; i < count && !archive->is_damaged; i++) {
        solid->tiles =
            make_room(solid->tiles, &solid->tile_capacity, (size_t)i + 1, sizeof *solid->tiles);
        struct tile *tile = &solid->tiles[i];
        archive_int(archive, &tile->slot, 0, slots - 1);
        archive_bytes(archive, tile->columns, sizeof tile->columns);
        if (!archive->is_restoring)
            continue;
        for (int c = 0; c < COUNT_OF(tile->columns); c++)
            archive_require(archive, column_is_sound(&tile->columns[c], steps));
        solid->directory[tile->slot] = i + 1;
        solid->tile_count++;
    }
}

static void archive_height_map(struct archive *archive, struct height_map *height_map,
                               const struct solid *solid)
{
    int highest = 2 * solid_world(solid).high[AXIS_Z];
    height_map_extend(height_map, solid);
    archive_bytes(archive, height_map->tiles, height_map->tile_count * sizeof *height_map->tiles);
    for (size_t i = 0; archive->is_restoring && i < height_map->tile_count; i++)
        for (int c = 0; c < COUNT_OF(height_map->tiles->columns); c++) {
            int top = height_map->tiles[i].columns[c].top;
            archive_require(archive, top >= 0 && top <= highest);
        }
}

static void archive_level(struct archive *archive, struct level *level, struct box inner, int reach)
{
    struct box box = level->box;
    archive_box(archive, &box, 2 * (reach >> level->rank) + 64);
    bool is_even =
        memcmp(&box, (struct box[]){box_refined(box_coarsened(box, 1))}, sizeof box) == 0;
    bool holds_inner = box_is_empty(inner) || box_covers(box, box_coarsened(inner, 1));
    size_t bytes = box_cell_count(box) * sizeof(struct shape);
    if (!archive_require(archive, is_even && holds_inner && !box_is_empty(box) &&
                                      bytes <= archive->size - archive->read))
        return;
    if (archive->is_restoring) {
        level_reset(level, box);
        memset(level->shapes, 0, (size_t)level->cell_count * sizeof *level->shapes);
    }
    struct box floor = box_side(box, AXIS_Z, 0);
    size_t height = (size_t)(box.high[AXIS_Z] - box.low[AXIS_Z]);
    FOR_EACH_CELL (c, floor) {
        ptrdiff_t i = level_index(level, c);
        archive_floats(archive, &level->mesh.enthalpy[i], height);
        archive_floats(archive, (float *)&level->shapes[i],
                       height * sizeof(struct shape) / sizeof(float));
    }
    archive_double(archive, &level->owed_s);
    archive_require(archive, level->owed_s >= 0 && level->owed_s < 1e4);
}

static void archive_nest(struct archive *archive, struct nest *nest, int reach)
{
    archive_int(archive, &nest->finest, 0, nest->count - 1);
    for (int rank = nest->finest; rank < nest->count && !archive->is_damaged; rank++)
        archive_level(archive, &nest->levels[rank],
                      rank > nest->finest ? nest->levels[rank - 1].box : (struct box){0}, reach);
    for (int rank = nest->finest; rank < nest->count && !archive->is_damaged; rank++) {
        if (archive->is_restoring)
            nest_connect(nest, rank);
        archive_floats(archive, &nest->levels[rank].hottest_enthalpy, 1);
    }
    nest->first_enthalpy = 0;
}

void field_archive(struct field *field, struct archive *archive)
{
    struct field_progress *now = &field->now;
    bool has_begun = field_has_begun(field);
    archive_bool(archive, &has_begun);
    if (!has_begun)
        return;
    int reach = solid_world(&field->solid).high[AXIS_X] / COLUMNS_PER_CELL;
    archive_vec3(archive, &now->anchor_mm);
    trail_archive(&now->trail, archive);
    archive_floats(archive, &now->pool.peak_enthalpy, 1);
    double *numbers[] = {&now->pool.length, &now->pool.width, &now->pool.depth, &now->pool.ahead,
                         &now->pool.left,   &now->dark_s,     &now->met_share,  &now->offered_j,
                         &now->absorbed_j,  &now->lost_j};
    for (int i = 0; i < COUNT_OF(numbers); i++)
        archive_double(archive, numbers[i]);
    archive_vec3(archive, &now->pool.floor);
    archive_box(archive, &now->pool.cells, reach);
    archive_solid(archive, &field->solid);
    if (field->resolution.keeps_height_map)
        archive_height_map(archive, &field->height_map, &field->solid);
    archive_nest(archive, &field->nest, reach);
    archive_require(
        archive,
        now->dark_s >= 0 && vec3_distance(now->pool.floor, anchor_cells) < 2 * reach &&
            vec3_distance(now->trail.beam, anchor_cells) < 2 * reach &&
            (box_is_empty(now->pool.cells) ||
             (field->nest.finest == 0 && box_covers(field->nest.levels[0].box, now->pool.cells))));
}
