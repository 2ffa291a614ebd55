/* Schedules the power along a toolpath by closing the daemon's own loop around the twin. */
#pragma once

#include "daemon/machine_settings.h"
#include "models/surrogate/model.h"
#include "proto/path.h"

struct planning {
    const struct model *model;
    const struct job *job;
    const struct machine_settings *settings;
    const struct path *path;
    void (*progress)(void *context, double done, double total);
    void *context;
};

/* The planned path has the same moves at the same times, cut wherever the power changes.
 * `missed_s` is the lit time for which the targets are out of reach. */
bool plan_power(const struct planning *planning, struct path *planned, double *missed_s,
                struct error *err);
