/* Which whole runs are held out of training, to stop it and to calibrate the intervals. */
#pragma once

#include "models/training/observed.h"

struct run_list {
    const struct observed_run **at;
    int count;
};

struct split {
    struct run_list training, held_out;
};

/* A tenth of the runs are held out, and more if each output needs that to be on both sides.
 * Release it whether or not this succeeds. */
bool split_runs(const struct observed_run *runs, int count, int seed, struct split *split,
                struct error *err);
void split_release(struct split *split);
