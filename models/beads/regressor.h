/* One output as a function of the settings. All six kinds of regressor end up in this one form,
 * which needs none of the libraries that fitted them:
 *
 *   f(x) = bias + weights . x + sum of c exp(-gamma |x - centre|^2) + sum of trees
 *
 * where x is the settings, or their logarithms, scaled; and the output is f, or exp(f). */
#pragma once

#include "base/vec3.h"
#include "models/kernels/kernels.h"
#include "proto/files/safetensors.h"

enum { MOST_BEAD_SETTINGS = 16 };

/* A branch goes to the next node if x[feature] < value, and otherwise to node `other`. A leaf has a
 * feature below zero, and `other` is then where the next tree starts. */
struct tree_node {
    float feature, value, other;
};

struct forest {
    struct tree_node *nodes;
    int count;
};

float forest_sum(const struct forest *forest, const float *x);

struct regressor {
    int inputs;
    struct {
        float bias, gamma, uses_logarithms;
        float half_width; /* of the 90 % interval, in the units of f */
    } terms;
    float mean[MOST_BEAD_SETTINGS], scale[MOST_BEAD_SETTINGS], weights[MOST_BEAD_SETTINGS];
    /* A row of coefficients, then a row for each input. Rows are padded to whole vectors. */
    float *centres;
    int padded_centres;
    struct forest forest;
};

void regressor_release(struct regressor *regressor);
void regressor_make_centres(struct regressor *regressor, int count);

void regressor_scale(const struct regressor *regressor, const double *settings, float *x);

/* NAN for a setting that has no logarithm, if it needs one. */
double regressor_predict(const struct regressor *regressor, const struct kernels *kernels,
                         const double *settings);

struct range regressor_interval(const struct regressor *regressor, double prediction);

/* Its tensors' names begin with `prefix`. */
void regressor_to_file(const struct regressor *regressor, const char *prefix,
                       struct safetensors *file);
bool regressor_from_file(struct regressor *regressor, int inputs, const char *prefix,
                         const struct safetensors *file, struct error *err);
