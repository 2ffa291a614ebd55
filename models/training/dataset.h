/* Sequences of scaled inputs and targets, laid end to end. */
#pragma once

#include <stddef.h>

#include "base/thread_pool.h"
#include "models/network/network.h"

/* Ticks that a network sees in one go, from a fresh start. */
struct episode {
    size_t first, end;
};

struct dataset {
    int input_count, target_count;
    size_t ticks;
    float *inputs, *targets;
    float *importance; /* of each target in the loss; 0 where it is not known */
    struct episode *episodes;
    int episode_count;
};

void dataset_release(struct dataset *data);

/* Serves the network on every episode. Returns its outputs for each tick; the caller frees them. */
float *dataset_outputs(const struct dataset *data, const struct weights *weights,
                       enum precision precision, struct thread_pool *thread_pool);
