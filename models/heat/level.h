/* One level of the nested mesh: a box of equal cells, with a hole where the next finer level is.
 *
 * Around the box lies a layer of ghost cells. Each is a share of the coarser cell at that place:
 * it borrows that cell's heat for a step and hands back what it gained, so no energy is lost
 * between levels and each level can take time steps of its own length. */
#pragma once

#include "models/heat/shape.h"
#include "models/kernels/kernels.h"

struct ghost {
    int cell, parent_cell;
    float share, borrowed_enthalpy;
};

struct level {
    int rank; /* its cells are 2^rank of the finest across */
    float finest_mm;
    struct box box, hole;
    float hottest_enthalpy;
    double owed_s; /* how far it lags the finest level */

    /* All of the arrays lie in one block, so a level is copied in one go. */
    void *block;
    size_t block_bytes, block_capacity;
    ptrdiff_t cell_count, origin;
    struct heat_mesh mesh;
    struct shape *shapes;
    bool *group_is_listed;
    struct ghost *ghosts;
    int ghost_count;
};

void level_init(struct level *level, int rank, double finest_mm);
void level_release(struct level *level);
void level_copy(struct level *to, const struct level *from);

/* Gives the level a new box, with all of its cells empty and their shapes unset. */
void level_reset(struct level *level, struct box box);

/* Sets the mesh up from the shapes, leaving out the hole. The coarsest level has no parent. */
void level_connect(struct level *level, struct box hole, const struct level *parent);

/* The cells that leave the hole must have their shapes and enthalpy. */
void level_move_hole(struct level *level, struct box hole);

/* Takes in newly laid metal, which arrives at the temperature of the surroundings. */
void level_remeasure(struct level *level, const struct solid *solid, struct box region);

static inline ptrdiff_t level_index(const struct level *level, struct cell c)
{
    return level->origin + c.at[0] * level->mesh.stride[0] + c.at[1] * level->mesh.stride[1] +
           c.at[2];
}
