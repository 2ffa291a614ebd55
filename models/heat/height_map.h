/* The true top of the part, finer than the solid's columns.
 *
 * A coarse mesh rounds each bead to whole columns, so one track of a pad may lay half as much metal
 * again as the next, and run cooler. The height map knows by how much, and a network undoes that.
 */
#pragma once

#include "models/heat/solid.h"
#include "models/heat/trail.h"

enum { SPOTS_ACROSS = 4, SPOTS_PER_COLUMN = SPOTS_ACROSS * SPOTS_ACROSS };

/* In steps. The side of a wall counts down to here. */
enum { HEIGHT_MAP_DEPTH = 2 * STEPS_PER_CELL };

/* In steps. All zero is the bare substrate. */
struct height_map_column {
    int32_t top;     /* of its highest spot, over the substrate */
    int32_t deficit; /* how far its spots stand above the solid's column, added up */
    uint8_t depths[SPOTS_PER_COLUMN];
};

/* One for each of the solid's tiles, in their order. All zero is a height map that is not kept. */
struct height_map {
    struct height_map_tile {
        struct height_map_column columns[TILE_COLUMNS * TILE_COLUMNS];
    } * tiles;
    size_t tile_count, tile_capacity;
};

void height_map_init(struct height_map *height_map, const struct solid *solid);
void height_map_release(struct height_map *height_map);
void height_map_copy(struct height_map *to, const struct height_map *from);

/* Adds a bare tile for each that the solid has gained. */
void height_map_extend(struct height_map *height_map, const struct solid *solid);

/* The round end of a bead that the solid has just taken. */
void height_map_lay(struct height_map *height_map, struct solid *solid, struct vec3 at,
                    double radius);

/* The metal that the solid lacks in strips across the path: before the bead, at its nose and behind
 * the beam. Each has its amount, and its first and second moments to the left. */
enum { DEFICIT_STRIPS = 3 };

struct deficit {
    float amount, skew, spread;
};

void height_map_deficit(const struct height_map *height_map, const struct solid *solid,
                        const struct trail *trail, double radius,
                        struct deficit strips[DEFICIT_STRIPS]);
