/* A build as it stood before its clock leapt ahead. Only the next sample can tell a pause, in which
 * the part cooled, from one sample with a wild time. */
#pragma once

#include "daemon/machine.h"

/* A sample further behind than this is more than late, and one further ahead has leapt. */
#define LEAP_S 2.0

struct leap {
    struct twin *twin, *shadow, *uncorrected;
    struct build_progress before;
};

/* Call it before the machine takes the sample. */
struct leap *leap_create(const struct machine *machine);
void leap_destroy(struct leap *leap);

/* Puts the machine back as it was, but for its count of samples. The leap gets the twins that
 * cooled, to be destroyed with it. */
void leap_undo(struct leap *leap, struct machine *machine);
