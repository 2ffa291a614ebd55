/* Time stepping of one level: begin, add the beam's power if it has any, finish.
 *
 * The step is explicit, and in enthalpy, so that melting needs no iteration. For a node of volume
 * V:
 *
 *     H <- H + dt / V * (sum over its six neighbours of g (u' - u) + beam - surface loss)
 *
 * H is the enthalpy for each unit of volume, and u(H) the integral of the conductivity over the
 * temperature. g is the area of a face over the distance across it. The beam and the loss are held
 * through the steps of one call.
 *
 * No node may give away more than it has over its neighbours, or the field would oscillate:
 *
 *     dt <= h^2 / (a s)
 *
 * h is the finest element, and a the largest diffusivity du/dH up to the hottest node's enthalpy.
 * s is shape_stiffness(), the most that h^2 (sum of g) / V is on that level: 6 on the finest. */
#pragma once

#include "base/thread_pool.h"
#include "models/heat/level.h"

struct stepper {
    const struct kernels *kernels;
    struct heat_laws laws;
    struct thread_pool *thread_pool; /* may be NULL */
};

/* The longest stable step, with metal at up to this enthalpy. */
double step_limit_s(const struct stepper *stepper, const struct level *level, float enthalpy);

/* Returns the joules that the level's surface will lose. */
double step_begin(const struct stepper *stepper, struct level *level, const struct level *parent,
                  double duration_s);

/* `heated` says that the beam may take the level past its present temperatures. */
void step_finish(const struct stepper *stepper, struct level *level, struct level *parent,
                 double duration_s, bool heated);
