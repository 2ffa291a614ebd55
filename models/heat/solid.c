#include "models/heat/solid.h"

#include <string.h>

#include "base/memory.h"

/* Room from the start for a footprint of 360 cells square. Pages count only once they are used. */
enum { FIRST_TILES = 2048 };

void solid_init(struct solid *solid, int reach)
{
    *solid = (struct solid){.tiles_across = 2 * (reach * COLUMNS_PER_CELL / TILE_COLUMNS + 1)};
    size_t across = (size_t)solid->tiles_across;
    solid->directory = allocate(across * across, sizeof *solid->directory);
    solid->tiles = make_room(NULL, &solid->tile_capacity, FIRST_TILES, sizeof *solid->tiles);
}

void solid_release(struct solid *solid)
{
    free(solid->directory);
    free(solid->tiles);
}

void solid_place_plate(struct solid *solid, struct box plate)
{
    solid->plate = plate;
    solid->plate_column = (struct column){{{plate.low[AXIS_Z], plate.high[AXIS_Z]}}};
}

void solid_copy(struct solid *to, const struct solid *from)
{
    for (size_t i = 0; i < to->tile_count; i++)
        to->directory[to->tiles[i].slot] = 0;
    solid_place_plate(to, from->plate);
    to->deposit = from->deposit;
    to->tile_count = from->tile_count;
    to->tiles = make_room(to->tiles, &to->tile_capacity, to->tile_count, sizeof *to->tiles);
    memcpy(to->tiles, from->tiles, to->tile_count * sizeof *to->tiles);
    for (size_t i = 0; i < to->tile_count; i++)
        to->directory[to->tiles[i].slot] = (int32_t)i + 1;
}

size_t solid_own_tile(struct solid *solid, int x, int y)
{
    int slot = solid_slot(solid, x, y);
    if (!solid->directory[slot]) {
        solid->tiles = make_room(solid->tiles, &solid->tile_capacity, solid->tile_count + 1,
                                 sizeof *solid->tiles);
        struct tile *tile = &solid->tiles[solid->tile_count];
        tile->slot = slot;
        for (int i = x & -TILE_COLUMNS; i <= (x | (TILE_COLUMNS - 1)); i++)
            for (int j = y & -TILE_COLUMNS; j <= (y | (TILE_COLUMNS - 1)); j++)
                tile->columns[place_in_tile(i, j)] = *solid_column(solid, i, j);
        solid->directory[slot] = (int32_t)++solid->tile_count;
    }
    return (size_t)solid->directory[slot] - 1;
}

static int span_height(struct span span)
{
    return span.high - span.low;
}

static struct span span_union(struct span a, struct span b)
{
    return (struct span){int_min(a.low, b.low), int_max(a.high, b.high)};
}

static struct span gap_above(const struct span *span)
{
    return (struct span){span[0].high, span[1].low};
}

/* Makes do with one span fewer, by adding the least metal that it can. Returns that metal. */
static struct span close_narrowest_gap(struct span spans[SPANS_PER_COLUMN + 1])
{
    struct span *below = spans;
    for (struct span *span = spans + 1; span < spans + SPANS_PER_COLUMN; span++)
        if (span_height(gap_above(span)) < span_height(gap_above(below)))
            below = span;
    struct span gap = gap_above(below);
    below[1].low = below->low;
    memmove(below, below + 1, (size_t)(spans + SPANS_PER_COLUMN - below) * sizeof *below);
    return gap;
}

/* Returns the heights between which the column has changed. */
static struct span column_fill(struct column *column, struct span added)
{
    struct span spans[SPANS_PER_COLUMN + 1] = {0};
    struct span joined = added;
    int old_count = column_span_count(column);
    int count = 0;
    int i = 0;
    for (; i < old_count && column->spans[i].high < added.low; i++)
        spans[count++] = column->spans[i];
    for (; i < old_count && column->spans[i].low <= added.high; i++)
        joined = span_union(joined, column->spans[i]);
    spans[count++] = joined;
    for (; i < old_count; i++)
        spans[count++] = column->spans[i];
    if (count > SPANS_PER_COLUMN)
        added = span_union(added, close_narrowest_gap(spans));
    memcpy(column->spans, spans, sizeof column->spans);
    return added;
}

/* What a bead adds to a column, or an empty span. */
static struct span span_to_add(const struct column *column, struct span bead, int lowest_support)
{
    struct span below = column_span_below(column, bead.high);
    if (below.high > below.low && below.high >= lowest_support)
        bead.low = int_min(below.high, bead.high);
    return bead;
}

/* Powder that meets nothing does not stay. */
static bool has_support(const struct solid *solid, struct box plan, int lowest_support, int top)
{
    FOR_EACH_CELL (c, plan) {
        struct span below = column_span_below(solid_column(solid, c.at[0], c.at[1]), top);
        if (below.high > below.low && below.high >= lowest_support)
            return true;
    }
    return false;
}

static struct box cells_of(struct box box)
{
    struct box cells = box_coarsened(box, 1);
    cells.low[AXIS_Z] = floor_to_int((double)box.low[AXIS_Z] / STEPS_PER_CELL);
    cells.high[AXIS_Z] = floor_to_int((double)(box.high[AXIS_Z] - 1) / STEPS_PER_CELL) + 1;
    return cells;
}

bool solid_lay(struct solid *solid, struct vec3 from, struct vec3 to, double width, double height,
               struct box *cells)
{
    /* However coarse the mesh, a bead covers at least the column under its middle. */
    double radius = greater(width / 2, 0.71 / COLUMNS_PER_CELL);
    struct span bead = {steps_of(to.z - height), steps_of(to.z)};
    int lowest_support = steps_of(to.z - SETTLING_HEIGHTS * height);
    struct box plan = {
        {column_at(lesser(from.x, to.x) - radius), column_at(lesser(from.y, to.y) - radius), 0},
        {column_at(greater(from.x, to.x) + radius) + 1,
         column_at(greater(from.y, to.y) + radius) + 1, 1}};
    struct box changed = {0};
    if (!has_support(solid, plan, lowest_support, bead.high))
        return false;

    FOR_EACH_CELL (c, plan) {
        int x = c.at[0];
        int y = c.at[1];
        struct span added = span_to_add(solid_column(solid, x, y), bead, lowest_support);
        if (added.high <= added.low)
            continue;
        struct vec3 offset =
            offset_from_segment((struct vec3){column_centre(x), column_centre(y), 0}, from, to);
        if (plan_dot(offset, offset) >= square(radius))
            continue;
        size_t tile = solid_own_tile(solid, x, y);
        added = column_fill(&solid->tiles[tile].columns[place_in_tile(x, y)], added);
        struct box filled = {{x, y, added.low}, {x + 1, y + 1, added.high}};
        solid->deposit = box_union(solid->deposit, filled);
        changed = box_union(changed, filled);
    }
    *cells = box_is_empty(changed) ? changed : cells_of(box_grown(changed, 1));
    return true;
}

struct box solid_bounds(const struct solid *solid)
{
    return cells_of(box_union(solid->plate, solid->deposit));
}

bool solid_is_plain(const struct solid *solid, int x, int y, int size)
{
    struct box square = {{x - 1, y - 1, INT32_MIN / 2},
                         {x + size + 1, y + size + 1, INT32_MAX / 2}};
    struct box on_plate = box_overlap(square, solid->plate);
    bool off_edge = box_is_empty(on_plate) || (on_plate.high[0] - on_plate.low[0] == size + 2 &&
                                               on_plate.high[1] - on_plate.low[1] == size + 2);
    struct box built = box_overlap(square, solid->deposit);
    if (!off_edge || box_is_empty(built))
        return off_edge;
    for (int i = built.low[0] & -TILE_COLUMNS; i < built.high[0]; i += TILE_COLUMNS)
        for (int j = built.low[1] & -TILE_COLUMNS; j < built.high[1]; j += TILE_COLUMNS)
            if (solid->directory[solid_slot(solid, i, j)])
                return false;
    return true;
}
