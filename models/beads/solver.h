/* From wanted results to the settings that give them. */
#pragma once

#include "models/beads/bead_model.h"

struct goal {
    enum { GOAL_TARGET, GOAL_MINIMUM, GOAL_MAXIMUM } kind;
    int output;
    double target;
};

struct bead_question {
    const struct bead_model *model;
    struct goal goals[MOST_BEAD_OUTPUTS];
    int goal_count;
    struct range bounds[MOST_BEAD_SETTINGS];
    double tolerance; /* of a target, as a share */
    int most_solutions, seed;
};

struct solution {
    double settings[MOST_BEAD_SETTINGS], outputs[MOST_BEAD_OUTPUTS];
    double worst_error; /* among the targets, as a share */
    double order;
    bool is_feasible;
};

/* Best first. If no settings meet the targets, there is one solution: the nearest. The caller frees
 * them. */
struct solution *beads_solve(const struct bead_question *question, int *count);
