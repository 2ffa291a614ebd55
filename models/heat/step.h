/* Time stepping of one level: begin, add the beam's power if it has any, finish. */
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
