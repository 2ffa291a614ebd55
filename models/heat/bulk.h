/* The pool as a whole: the moments of the metal that is molten, or nearly so.
 *
 * A coarse pool's edge sticks at each node while that melts, and then jumps. These sums do not. */
#pragma once

#include "models/heat/level.h"
#include "models/heat/trail.h"

/* Places are from the beam, and spreads are standard deviations. */
struct bulk {
    double size;      /* the cube root of its volume */
    double superheat; /* the same, with each cell weighted by its enthalpy beyond melting */
    double ahead, below;
    double along_spread, across_spread, down_spread;
    double tilt; /* how much deeper it lies, one spread further ahead */
};

/* A cell counts for nothing at the low end of `melting`, an enthalpy, and in full at the high. */
struct bulk bulk_measure(const struct level *level, struct box pool, const struct trail *trail,
                         struct range melting);
