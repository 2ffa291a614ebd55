/* Goldak's double ellipsoid, over the half space below the beam:
 * Q ~ exp(-3 across^2 / half_width^2 - 3 along^2 / (front or rear)^2 - 3 down^2 / depth^2).
 * A top hat or a ring takes the place of the first two terms.
 * Each ray gives all of its power to the metal that it meets, and a ray that meets none is lost. */
#pragma once

#include "models/heat/level.h"
#include "proto/files/job.h"

struct source {
    double half_width, depth, front, rear;
    enum profile profile;
    const struct kernels *kernels;
    int deepest;             /* in steps */
    float *above;            /* the share of a ray that is spent above each step of depth */
    float *weights, *shares; /* of each ray, and of each cell on one ray */
};

void source_init(struct source *source, const struct beam *beam, double element_mm);
void source_release(struct source *source);

/* The cells that it can heat. */
struct box source_reach(const struct source *source, struct vec3 at, struct vec3 heading);

/* Adds to the power of the cells of the finest level. Returns the watts that met metal. */
double source_shine(struct source *source, const struct solid *solid, struct level *level,
                    struct vec3 at, struct vec3 heading, double power_w);
