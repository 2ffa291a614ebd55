#include "models/beads/fitting/candidates.h"

#include "base/memory.h"

const char *const regressor_kind_names[] = {"ridge",   "lasso", "gp", "forest",
                                            "xgboost", "svr",   NULL};

static fitter *const fitters[REGRESSOR_KINDS] = {
    fit_ridge, fit_lasso, fit_gaussian_process, fit_random_forest, fit_boosted_trees, fit_svr};

const struct candidate paper_candidate = {SVR, {1000, 0.05, 0.1}, AS_WRITTEN};

static const struct candidate tunings[] = {
    {GAUSSIAN_PROCESS},      {RIDGE, {0.01}},       {RIDGE, {0.3}},         {RIDGE, {3}},
    {LASSO, {0.003}},        {LASSO, {0.02}},       {LASSO, {0.1}},         {SVR, {10, 0.01, 0.1}},
    {SVR, {100, 0.01, 0.1}}, {SVR, {3, 0.05, 0.1}}, {SVR, {30, 0.05, 0.1}}, {SVR, {10, 0.3, 0.05}},
    {RANDOM_FOREST, {3}},    {RANDOM_FOREST, {8}},  {XGBOOST, {1}},         {XGBOOST, {3}},
};

int candidates_for(const struct subset *subset, struct candidate candidates[MOST_CANDIDATES])
{
    bool is_positive = true;
    for (int row = 0; row < subset->count; row++) {
        is_positive &= subset->trials[row]->outputs[subset->output] > 0;
        for (int i = 0; i < subset->setting_count; i++)
            is_positive &= subset->trials[row]->settings[i] > 0;
    }
    int count = 0;
    for (const struct candidate *tuning = tunings; tuning < tunings + COUNT_OF(tunings); tuning++) {
        bool is_trees = tuning->kind == RANDOM_FOREST || tuning->kind == XGBOOST;
        if (is_positive && !is_trees)
            candidates[count++] =
                (struct candidate){tuning->kind, tuning->tuning, SCALED_LOGARITHMS};
        candidates[count++] = *tuning;
    }
    return count;
}

struct spread {
    double mean, deviation;
};

/* Of a setting, or with an index below zero, of the output. */
static double value_of(const struct candidate *candidate, const struct subset *subset, int row,
                       int index)
{
    double value = index < 0 ? subset->trials[row]->outputs[subset->output]
                             : subset->trials[row]->settings[index];
    return candidate->inputs == SCALED_LOGARITHMS ? log(value) : value;
}

static struct spread spread_of(const struct candidate *candidate, const struct subset *subset,
                               int index)
{
    struct spread spread = {0, 0};
    for (int row = 0; candidate->inputs != AS_WRITTEN && row < subset->count; row++)
        spread.mean += value_of(candidate, subset, row, index) / subset->count;
    for (int row = 0; candidate->inputs != AS_WRITTEN && row < subset->count; row++)
        spread.deviation +=
            square(value_of(candidate, subset, row, index) - spread.mean) / subset->count;
    spread.deviation = spread.deviation > 1e-24 ? sqrt(spread.deviation) : 1;
    return spread;
}

static void unscale(struct regressor *regressor, struct spread output)
{
    float scale = (float)output.deviation;
    regressor->terms.bias = (float)(output.mean + output.deviation * regressor->terms.bias);
    for (int i = 0; i < regressor->inputs; i++)
        regressor->weights[i] *= scale;
    for (int i = 0; i < regressor->padded_centres; i++)
        regressor->centres[i] *= scale;
    for (int i = 0; i < regressor->forest.count; i++)
        if (regressor->forest.nodes[i].feature < 0)
            regressor->forest.nodes[i].value *= scale;
}

struct regressor candidate_fit(const struct candidate *candidate, const struct subset *subset)
{
    int inputs = subset->setting_count;
    struct regressor regressor = {inputs,
                                  {.uses_logarithms = candidate->inputs == SCALED_LOGARITHMS}};
    for (int i = 0; i < inputs; i++) {
        struct spread spread = spread_of(candidate, subset, i);
        regressor.mean[i] = (float)spread.mean;
        regressor.scale[i] = (float)spread.deviation;
    }
    struct spread output = spread_of(candidate, subset, -1);
    float *x = allocate((size_t)subset->count * (size_t)inputs, sizeof *x);
    double *y = allocate((size_t)subset->count, sizeof *y);
    for (int row = 0; row < subset->count; row++) {
        regressor_scale(&regressor, subset->trials[row]->settings, x + (ptrdiff_t)row * inputs);
        y[row] = (value_of(candidate, subset, row, -1) - output.mean) / output.deviation;
    }
    fitters[candidate->kind](&(struct samples){subset->count, inputs, x, y}, candidate->tuning,
                             &regressor);
    unscale(&regressor, output);
    free(x);
    free(y);
    return regressor;
}

void candidate_describe(const struct candidate *candidate, char *text, size_t size)
{
    static const char *const strengths[REGRESSOR_KINDS] = {"alpha", "alpha", NULL,
                                                           "depth", "depth", "C"};
    static const char *const forms[] = {"", " on logarithms", " on unscaled inputs"};
    const struct tuning *tuning = &candidate->tuning;
    char details[64] = "";
    if (candidate->kind == SVR)
        snprintf(details, sizeof details, ", C %g, gamma %g", tuning->strength, tuning->gamma);
    else if (strengths[candidate->kind])
        snprintf(details, sizeof details, ", %s %g", strengths[candidate->kind], tuning->strength);
    snprintf(text, size, "%s%s%s", regressor_kind_names[candidate->kind], forms[candidate->inputs],
             details);
}
