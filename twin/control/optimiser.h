/* Finds the settings that best hold the targets: NSGA-II trades each target's error against the
 * size of the move. It is a pure function, which the daemon's worker and `meltwin plan` share. */
#pragma once

#include "proto/events.h"
#include "twin/control/rollout.h"

struct aim {
    double target[OUTPUT_COUNT];
    struct range allowed[SETTING_COUNT];   /* by the configuration and the model */
    struct range reachable[SETTING_COUNT]; /* the part of that within the slew rates */
    double present[SETTING_COUNT];         /* what the move is measured from */
    /* Settings that will be renewed at once must do well soon. Advice, which a person applies and
     * leaves, must do well once the pool has caught up. */
    bool is_renewed;
};

int aim_horizon_ticks(const struct aim *aim);

/* Sets the settings, the expected outputs and whether the targets can be met. */
void optimise(const struct situation *situation, const struct aim *aim, struct setpoint *setpoint);
