/* Draws a random build's path, while its power and speed change as they would on a machine. */
#pragma once

#include "base/random.h"
#include "proto/path.h"

/* One setting as time passes: it holds, steps, or wanders as under a controller. */
struct schedule {
    struct range allowed;
    double centre, value;
    double spread;      /* the largest step, as a logarithm; 0 holds */
    double mean_hold_s; /* between changes */
    bool wanders;
    double next_change_s;
};

struct pen {
    struct random random;
    struct path path;
    double bead_mm, layer_mm;
    double angle;   /* shapes are drawn in their own frame, turned by this */
    bool is_square; /* to the machine's axes */
    double budget_s, travel_mm_s;
    struct schedule power, speed;
    double schedules_end_s;
    int pulse_ticks, lit_pulse_ticks; /* 0 for a steady laser */
    bool is_repair;                   /* on the edge of its substrate, along x */
    struct vec3 at;                   /* in the shape's frame, in bead widths; z is in layers */
};

struct pen pen_create(struct random random, struct range power_w, struct range speed_mm_s);

/* Makes the laser pulse, at a random rate of 5 to 50 Hz. */
void pen_pulse(struct pen *pen);

/* Once the build has used its time, these draw nothing. */
void pen_line(struct pen *pen, double x, double y);
void pen_climb(struct pen *pen, double x, double y, double layers);
void pen_jump(struct pen *pen, double x, double y);
void pen_wait(struct pen *pen, double duration_s, bool lit);

/* Pauses, rises by a layer, and scales the power, as an operator would on a part that heats up.
 * In place of a very short pause, it rises with the laser on. */
void pen_next_layer(struct pen *pen, double pause_s, double power_ratio);

bool pen_has_time(const struct pen *pen);
