/* How much of a cell is metal, and where. Every quantity adds up from small cells to large. */
#pragma once

#include "models/heat/solid.h"

struct shape {
    float volume, surface;
    float moment[AXES];  /* volume times the offset of its centroid from the cell's centre */
    float face[AXES][2]; /* the area through which it touches the cell before and after it */
};

/* Measures a stack of cells, each 2^rank wide, from `lowest` upward. */
void shapes_measure(const struct solid *solid, int rank, struct cell lowest, int count,
                    struct shape *shapes);

/* Adds one of a cell's eight children, each `size` wide. */
void shape_add_child(struct shape *parent, const struct shape *child, struct cell child_cell,
                     float size);

/* The conductance between two cells is 1 / (the sum of their resistances), or the lesser of their
 * limits. The limit keeps a sliver of metal from needing a shorter time step than a whole cell. */
struct contact {
    float resistance, limit;
};

struct contact shape_contact(const struct shape *shape, int rank, int axis, int side);

/* No cell's conductances add up to more than this, times its volume. */
float shape_stiffness(int rank);
