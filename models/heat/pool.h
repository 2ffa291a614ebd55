/* Finds the melt pool on the finest level, and measures it between the nodes. */
#pragma once

#include "models/heat/level.h"
#include "models/heat/trail.h"

struct pool {
    float peak_enthalpy;
    double length, width, depth;
    double ahead, left; /* of the beam: its front, and the middle of its width */
    struct vec3 floor;  /* its deepest place */
    struct box cells;   /* empty when nothing is molten */
};

struct pool_finder {
    float melt_potential;
    double bead_radius; /* 0 if no bead is laid */
    struct molten_stack *stacks;
    bool *seen;
    size_t stack_capacity, seen_capacity;
};

void pool_finder_init(struct pool_finder *finder, float melt_potential, double bead_radius);
void pool_finder_release(struct pool_finder *finder);

/* The pool is the molten metal that is joined, in plan, to the hottest cell in `search`. */
struct pool pool_find(struct pool_finder *finder, const struct level *level, struct box search,
                      const struct trail *trail);
