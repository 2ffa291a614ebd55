/* Chooses a regressor by cross-validation. Each fold leaves out whole levels of one setting, so a
 * model that is only right on the levels that were tried cannot win. */
#pragma once

#include "base/thread_pool.h"
#include "models/beads/fitting/candidates.h"
#include "models/training/score.h"

struct selecting {
    const struct candidate *only; /* a recipe, or NULL */
    int only_kind;                /* or below zero */
    struct thread_pool *thread_pool;
    void (*progress)(void *context, double done, double total);
    void *context;
};

struct selection {
    /* The best tuning of each kind. Its score is the one that chose it, and so flatters it. */
    struct {
        bool was_tried;
        struct candidate candidate;
        struct figures figures;
    } kinds[REGRESSOR_KINDS];
    enum regressor_kind chosen;
    struct figures unseen; /* from choosing again without the trials that are then predicted */
    struct regressor regressor;
};

/* The caller takes the regressor. */
struct selection select_regressor(const struct bead_table *table, int setting_count, int output,
                                  const struct selecting *how);
