/* A network laid out for serving. It never changes, so any number of states can share it. */
#pragma once

#include "models/kernels/kernels.h"
#include "models/network/weights.h"
#include "proto/base/archive.h"

struct network;

struct network *network_create(const struct weights *weights, const struct kernels *kernels);
void network_destroy(struct network *network);

/* A state is this many floats from allocate_floats(). All zero is a fresh start. */
size_t network_state_floats(const struct network *network);

void network_archive(const struct network *network, float *state, struct archive *archive);

/* Returns the outputs, which lie in the state and last until its next step. A window that is not
 * yet full is filled with the first input. */
const float *network_step(const struct network *network, float *state, const float *input);
