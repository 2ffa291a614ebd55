/* Machines and parts that are drawn at random, to try the field alone on. */
#pragma once

#include "tests/support/check.h"

struct field_trial {
    double spot_mm, times_real_time;
    struct difference difference; /* from the simulator, on settled ticks */
    double inside[POOL_OUTPUTS];  /* the share of the simulator's values in the interval */
};

/* Any alloy and profile, at Peclet's numbers of 0.5 to 10, and a wall or two of beads that fall
 * anywhere on the mesh. */
struct field_trial try_field_alone(uint64_t seed, struct range spot_mm);
