/* What training minimises, at one tick. */
#pragma once

enum loss {
    LOSS_SQUARED,
    /* The size of the error, smoothed near zero: what the accuracy figures measure. Outputs past
     * the targets learn the logarithm of the error's 90th percentile, to make intervals from. */
    LOSS_ABSOLUTE,
};

/* Returns the loss, and replaces the outputs with its derivative times `scale`. */
double loss_apply(enum loss loss, float *outputs, int output_count, const float *targets,
                  const float *importance, int target_count, float scale);
