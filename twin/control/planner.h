/* Schedules the power along a toolpath by closing the daemon's own loop around the twin. */
#pragma once

#include "models/surrogate/model.h"
#include "proto/path.h"
#include "twin/machine_settings.h"

struct planning {
    const struct model *model;
    const struct job *job;
    const struct machine_settings *settings;
    const struct path *path;
    void (*progress)(void *context, double done, double total);
    void *context;
    double power_step_w; /* that the program can say; 0 is whole watts */
};

/* Lit time that the plan cannot vouch for. */
struct shortfall {
    double missed_s, out_of_range_s;
};

/* The planned path has the same moves at the same times, cut wherever the power changes. */
bool plan_power(const struct planning *planning, struct path *planned, struct shortfall *shortfall,
                struct error *err);
