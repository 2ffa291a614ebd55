/* The inside of a field, shared by field.c, which advances it, and probes.c, which reads it. */
#pragma once

#include "models/heat/field.h"
#include "models/heat/nest.h"
#include "models/heat/pool.h"
#include "models/heat/source.h"
#include "models/heat/step.h"

struct field {
    struct job job;
    struct resolution resolution;
    struct stepper stepper;
    float first_enthalpy;
    struct range melting_enthalpy;
    double longest_step_s; /* of the finest level, between exchanges with the next */
    struct source source;
    struct pool_finder finder;

    struct solid solid;
    struct height_map height_map;
    struct nest nest;
    struct field_progress {
        struct vec3 anchor_mm; /* the first lit place, on the substrate's top: a node of the mesh */
        struct trail trail;
        struct pool pool;
        double dark_s, met_share;
        double offered_j, absorbed_j, lost_j;
    } now;
};

/* The anchor is the centre of cell (0, 0, -1). So no coarse cell holds both substrate and part. */
static const struct vec3 anchor_cells = {0.5, 0.5, -0.5};

static inline bool field_has_begun(const struct field *field)
{
    return isfinite(field->now.dark_s);
}
