/* Levels inside one another, each with cells half the size of the one around it. They follow the
 * beam, so the number of cells does not depend on the size of the part. */
#pragma once

#include "models/heat/level.h"

enum { MOST_LEVELS = 15 };

struct nest {
    struct level levels[MOST_LEVELS], spare;
    int count;
    int finest; /* those finer have been dropped while the part cools */
    int margin; /* cells that each level extends past the one inside it */
    int lead;   /* cells added on a side that ran short, so that it need not move again at once */
    float first_enthalpy;
};

void nest_init(struct nest *nest, double finest_mm, int count, int margin, int lead,
               float first_enthalpy);
void nest_release(struct nest *nest);
void nest_copy(struct nest *to, const struct nest *from);

/* Moves the levels, if need be, so that the finest covers `wanted`. Energy is conserved. */
void nest_cover(struct nest *nest, const struct solid *solid, struct box wanted);

/* Takes in new metal. It is nearly always on the finest level, but need not be. */
void nest_remeasure(struct nest *nest, const struct solid *solid, struct box changed);

/* Hands the finest level's heat to the next. nest_cover() brings the level back. */
void nest_drop_finest(struct nest *nest);

/* Sets a level up around the one inside it. */
void nest_connect(struct nest *nest, int rank);

/* The level around one, or NULL. */
static inline struct level *nest_parent(struct nest *nest, int rank)
{
    return rank + 1 < nest->count ? &nest->levels[rank + 1] : NULL;
}
