/* The true top of the part, finer than the solid's columns.
 *
 * A coarse mesh rounds each bead to whole columns, so one track of a pad may lay half as much metal
 * again as the next, and run cooler. The relief knows by how much, and a network undoes that. */
#pragma once

#include "models/heat/solid.h"
#include "models/heat/trail.h"

enum { SPOTS_ACROSS = 4, SPOTS_PER_COLUMN = SPOTS_ACROSS * SPOTS_ACROSS };

/* In steps. The side of a wall counts down to here. */
enum { RELIEF_DEPTH = 2 * STEPS_PER_CELL };

/* In steps. All zero is the bare substrate. */
struct relief_column {
    int32_t top;  /* of its highest spot, over the substrate */
    int32_t lack; /* how far its spots stand above the solid's column, added up */
    uint8_t depths[SPOTS_PER_COLUMN];
};

/* One for each of the solid's tiles, in their order. All zero is a relief that is not kept. */
struct relief {
    struct relief_tile {
        struct relief_column columns[TILE_COLUMNS * TILE_COLUMNS];
    } * tiles;
    size_t tile_count, tile_capacity;
};

void relief_init(struct relief *relief, const struct solid *solid);
void relief_release(struct relief *relief);
void relief_copy(struct relief *to, const struct relief *from);

/* Adds a bare tile for each that the solid has gained. */
void relief_extend(struct relief *relief, const struct solid *solid);

/* The round end of a bead that the solid has just taken. */
void relief_lay(struct relief *relief, struct solid *solid, struct vec3 at, double radius);

/* The metal that the solid lacks in strips across the path: before the bead, at its nose and behind
 * the beam. Each has its amount, and its first and second moments to the left. */
enum { LACK_STRIPS = 3 };

struct lack {
    float amount, skew, spread;
};

void relief_lack(const struct relief *relief, const struct solid *solid, const struct trail *trail,
                 double radius, struct lack strips[LACK_STRIPS]);
