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

/* No cell's conductances add up to more than this, times its volume. Coarse cells may be stiffer
 * than a full one of their size, as a thin plate inside them is. */
static inline float shape_stiffness(int rank)
{
    return rank == 0 ? 6.0F : 3.0F / (float)(1 << rank);
}

static inline struct contact shape_contact(const struct shape *shape, int rank, int axis, int side)
{
    const float *faces = shape->face[axis];
    float area = faces[side];
    struct contact contact = {
        .resistance = 0.5F / area,
        .limit = shape_stiffness(rank) / AXES * shape->volume * area / (faces[0] + faces[1]),
    };
    /* On the finest level the temperature belongs to the node, at the centre of the cell. On the
     * others it belongs to the centroid, and heat spreads out from a narrow face towards it. */
    if (rank > 0) {
        float offset = shape->moment[axis] / shape->volume;
        double distance =
            greater((float)(1 << rank) / 2 + (side ? -offset : offset), 1.0 / STEPS_PER_CELL);
        double section = greater(area, shape->volume / (2 * distance));
        contact.resistance = (float)(distance / sqrt(area * section));
    }
    return contact;
}
