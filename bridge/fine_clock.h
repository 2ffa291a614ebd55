/* Refines a machine's time stamps with the bridge's clock, where several samples share one. */
#pragma once

#include "proto/sample.h"

/* All zero has seen none. */
struct fine_clock {
    double stamp_s, stamp_host_s; /* the latest stamp, and when it first came */
    double step_s;                /* the least by which it has been seen to go on; 0 until then */
    double t_s;                   /* the latest that was given out */
    struct vec3 at;
};

/* It never reaches the next stamp, so a clock that has frozen gives a time that stands still. */
void fine_clock_refine(struct fine_clock *clock, struct sample *sample, double host_s);

/* What the machine's clock would show now, if it has run on since its latest sample. */
double fine_clock_now_s(const struct fine_clock *clock, double host_s);
