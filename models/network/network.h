/* A network laid out for serving. It never changes, so any number of states can share it. */
#pragma once

#include "base/archive.h"
#include "models/kernels/kernels.h"
#include "models/network/weights.h"

struct network;

/* The first layer's inputs, which have no bound, and the head are in floats at either precision. */
struct network *network_create(const struct weights *weights, enum precision precision,
                               const struct kernels *kernels);
void network_destroy(struct network *network);

/* A state is this many floats from allocate_floats(). All zero is a fresh start. */
size_t network_state_floats(const struct network *network);

void network_archive(const struct network *network, float *state, struct archive *archive);

/* One tick of several states, which lie end to end, as their inputs do. Together they share each
 * pass over the weights. A window that is not yet full is filled with the first input. */
void network_step(const struct network *network, float *states, const float *inputs, int count);

/* Of a state's last step. */
const float *network_outputs(const struct network *network, const float *state);
