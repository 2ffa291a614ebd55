/* A plant and a machine joined in one process, on simulated time. */
#pragma once

#include "sim/plant.h"
#include "twin/machine/machine.h"

enum { MOST_RAISED = 64 };

/* The peer: a PI loop that holds the pyrometer at a set value. */
struct pi_loop {
    double set_c, proportional_w_k, integral_w_ks;
};

struct loop {
    const struct model *model;
    struct job job;
    const struct path *path;
    struct plant_settings plant;
    struct machine_settings settings;
    bool is_armed, looks_ahead, has_no_twin;
    const struct pi_loop *pi; /* in place of the twin's setpoints, or NULL */
    double scored_depth_mm;
    /* May change what is sent, and returns whether it is. */
    bool (*send)(void *context, struct telemetry *telemetry);
    void (*on_row)(void *context, const struct row *truth, const struct machine *machine);
    void *context;
};

struct loop_result {
    double rms_depth_error_mm; /* on settled ticks */
    int raised_count;
    struct alert raised[MOST_RAISED];
};

/* With the plant's pyrometer declared as it really is, and a depth of 1.2 mm to be scored against.
 */
struct loop loop_default(const struct model *model, const struct path *path);
void declare_pyrometer(struct loop *loop);

struct loop_result loop_run(const struct loop *loop);

/* When an alert whose name has this in it was first raised, or NAN. */
double first_raised_s(const struct loop_result *result, const char *name);

/* Back and forth, 20 mm at 5 mm/s, with 0.3 s between layers. */
struct path wall_path(int layers, double power_w);

/* A rectangle of 14 by 8 mm, the same way round each time. */
struct path box_path(int layers, double power_w);

struct machine_status status_of(const struct machine *machine);
