/* Where a sample stands in a machine's story, given that networks repeat and reorder messages, and
 * that clocks are reset. */
#pragma once

#include "daemon/machine.h"

struct arrival {
    enum {
        ARRIVAL_NEXT,
        ARRIVAL_LATE,
        ARRIVAL_LEAP,
        ARRIVAL_RETURN, /* to the time before a leap */
        ARRIVAL_CLOCK_RESET,
        ARRIVAL_NEW_BUILD
    } kind;
    struct sample sample; /* on the twin's clock */
    double clock_offset_s, behind_s;
};

struct arrival arrival_of(const struct machine *machine, const struct telemetry *telemetry);

/* The time of its latest sample, as the machine gave it. */
double machine_clock_s(const struct machine *machine);

/* Call it for each late sample. */
void lateness_add(struct lateness *lateness, double t_s, double host_s);
