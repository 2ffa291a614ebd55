/* The second paper's six regressors. Each fits scaled data into the one form of regressor.h. */
#pragma once

#include "models/beads/regressor.h"

/* Rows of `inputs` values. The targets have a mean of zero, unless a recipe leaves them as they
 * are. */
struct samples {
    int count, inputs;
    const float *x;
    const double *y;
};

/* What is tuned: a penalty, C, or the depth of trees; and for SVR, gamma and epsilon. */
struct tuning {
    double strength, gamma, epsilon;
};

typedef void fitter(const struct samples *samples, struct tuning tuning,
                    struct regressor *regressor);

fitter fit_ridge, fit_lasso, fit_gaussian_process, fit_svr, fit_random_forest, fit_boosted_trees;

/* XGBoost with any parameters: names and values in turn, ending with NULL. */
struct forest grow_trees(const struct samples *samples, const char *const *parameters, int rounds);
