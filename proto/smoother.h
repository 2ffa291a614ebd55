/* Takes the noise out of reported positions. Left in, it looks like a fast and winding path.
 *
 * The noise is measured from the samples themselves: two successive changes of velocity are opposed
 * under noise, and never along a curve or at a corner. Clean positions pass through unchanged.
 * Noisy ones go through a Kalman filter of steady velocity, which starts afresh at a corner. */
#pragma once

#include "proto/sample.h"

/* All zero before the first sample. */
struct smoother {
    int count; /* of samples at a steady pace, up to 3 */
    double t_s, interval_s;
    struct vec3 reported, step, bend; /* the latest place, and its first and second differences */
    double noise_mm2[3], weight;      /* on each axis */

    struct vec3 at, velocity, surprise;
    double place_variance, covariance, velocity_variance; /* in units of the noise's */
};

/* The same sample, with its place as it probably was, and then its speed if it gave none. */
struct sample smoother_take(struct smoother *smoother, const struct sample *sample);

void smoother_archive(struct smoother *smoother, struct archive *archive);
