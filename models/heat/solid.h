/* Where the metal is: a plan of narrow columns, each with the spans of height that are filled.
 * Memory follows the footprint of the deposit, not its volume.
 *
 * Lengths in this folder are in cells of the finest level, unless a name says otherwise. */
#pragma once

#include <stdint.h>

#include "base/vec3.h"
#include "models/heat/box.h"

/* A face of the part can pass through the middle of a cell, where a finite element has its node. */
enum { COLUMNS_PER_CELL = 2, STEPS_PER_CELL = 32 };
enum { SPANS_PER_COLUMN = 4, TILE_SHIFT = 4, TILE_COLUMNS = 1 << TILE_SHIFT };

/* A molten bead settles on metal that is up to this many of its own heights below its top. */
enum { SETTLING_HEIGHTS = 3 };

/* In steps of height. */
struct span {
    int32_t low, high;
};

/* From the bottom up; those not in use are zero. */
struct column {
    struct span spans[SPANS_PER_COLUMN];
};

struct tile {
    int slot; /* its place in the directory */
    struct column columns[TILE_COLUMNS * TILE_COLUMNS];
};

/* Boxes here are in columns along x and y, and in steps along z. */
struct solid {
    struct box plate, deposit;
    struct column plate_column, empty_column;
    int tiles_across;
    int32_t *directory; /* one more than each tile's index; 0 where nothing has been laid */
    struct tile *tiles;
    size_t tile_count, tile_capacity;
};

/* Nothing may lie further than `reach` cells from the origin. */
void solid_init(struct solid *solid, int reach);
void solid_release(struct solid *solid);
void solid_place_plate(struct solid *solid, struct box plate);

/* Both have the same reach. */
void solid_copy(struct solid *to, const struct solid *from);

/* Lays a flat-topped bead with round ends, and gives the cells whose shape may have changed. False
 * if there is nothing for it to land on. */
bool solid_lay(struct solid *solid, struct vec3 from, struct vec3 to, double width, double height,
               struct box *cells);

/* The index of a column's tile, which is made if need be. */
size_t solid_own_tile(struct solid *solid, int x, int y);

/* The cells that hold all of the metal. */
struct box solid_bounds(const struct solid *solid);

/* True if a square of columns, and those around it, are sure to be all alike. */
bool solid_is_plain(const struct solid *solid, int x, int y, int size);

/* All that it can hold, in columns and steps. */
static inline struct box solid_world(const struct solid *solid)
{
    int columns = solid->tiles_across / 2 * TILE_COLUMNS;
    int steps = columns * (STEPS_PER_CELL / COLUMNS_PER_CELL);
    return (struct box){{-columns, -columns, -steps}, {columns, columns, steps}};
}

static inline int solid_slot(const struct solid *solid, int x, int y)
{
    int half = solid->tiles_across / 2;
    return ((x >> TILE_SHIFT) + half) * solid->tiles_across + (y >> TILE_SHIFT) + half;
}

static inline int place_in_tile(int x, int y)
{
    return (x & (TILE_COLUMNS - 1)) * TILE_COLUMNS + (y & (TILE_COLUMNS - 1));
}

static inline bool plan_holds(const struct box *box, int x, int y)
{
    return x >= box->low[0] && x < box->high[0] && y >= box->low[1] && y < box->high[1];
}

static inline const struct column *solid_column(const struct solid *solid, int x, int y)
{
    int tile = plan_holds(&solid->deposit, x, y) ? solid->directory[solid_slot(solid, x, y)] : 0;
    if (tile)
        return &solid->tiles[tile - 1].columns[place_in_tile(x, y)];
    return plan_holds(&solid->plate, x, y) ? &solid->plate_column : &solid->empty_column;
}

static inline int column_span_count(const struct column *column)
{
    int count = 0;
    while (count < SPANS_PER_COLUMN && column->spans[count].high > column->spans[count].low)
        count++;
    return count;
}

/* The highest span that starts below a height, or an empty one. */
static inline struct span column_span_below(const struct column *column, int height)
{
    struct span found = {0, 0};
    for (const struct span *s = column->spans; s < column->spans + SPANS_PER_COLUMN; s++)
        if (s->high > s->low && s->low < height)
            found = *s;
    return found;
}

static inline int floor_to_int(double value)
{
    int whole = (int)value;
    return whole - (whole > value);
}

static inline int steps_of(double cells)
{
    return floor_to_int(cells * STEPS_PER_CELL + 0.5);
}

static inline int column_at(double cells)
{
    return floor_to_int(cells * COLUMNS_PER_CELL);
}

static inline double column_centre(int column)
{
    return (column + 0.5) / COLUMNS_PER_CELL;
}
