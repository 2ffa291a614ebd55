/* What the twin says would happen if some settings were held from now on. */
#pragma once

#include "twin/control/course.h"
#include "twin/twin.h"

/* The horizon is judged in this many equal stages. */
enum { STAGES = 6 };

struct situation {
    const struct twin *twin;
    struct twin *scratch; /* of the same model and job */
    struct sample now;    /* the last one that the twin took */
    struct course course;
    int horizon_ticks;
};

/* Means over the settled ticks of each stage; NAN for a stage that has none. */
struct response {
    double output[STAGES][OUTPUT_COUNT];
};

/* A speed other than the present one scales every speed on the course. */
struct response rollout(const struct situation *situation, const double setting[SETTING_COUNT]);
