/* The regressors and tunings that are compared, and fitting one to some trials. */
#pragma once

#include "models/beads/fitting/bead_table.h"
#include "models/beads/fitting/fitters.h"

enum regressor_kind {
    RIDGE,
    LASSO,
    GAUSSIAN_PROCESS,
    RANDOM_FOREST,
    XGBOOST,
    SVR,
    REGRESSOR_KINDS
};

extern const char *const regressor_kind_names[REGRESSOR_KINDS + 1];

struct candidate {
    enum regressor_kind kind;
    struct tuning tuning;
    enum { SCALED, SCALED_LOGARITHMS, AS_WRITTEN } inputs;
};

/* One output of some of a table's trials. */
struct subset {
    const struct trial **trials;
    int count, setting_count, output;
};

enum { MOST_CANDIDATES = 64 };

/* Logarithms are tried only if every value is above zero. Returns how many. */
int candidates_for(const struct subset *subset, struct candidate candidates[MOST_CANDIDATES]);

/* The second paper's SVR. It is a comb between the levels of wire feed, so it is only a recipe. */
extern const struct candidate paper_candidate;

struct regressor candidate_fit(const struct candidate *candidate, const struct subset *subset);
void candidate_describe(const struct candidate *candidate, char *text, size_t size);
