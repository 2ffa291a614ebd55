/* Weights in a safetensors file, under PyTorch's names for modules called rnn and head. */
#pragma once

#include "models/network/weights.h"
#include "proto/files/safetensors.h"

/* The tensors give the shape, and the metadata how it is served. NULL on failure. */
struct weights *weights_from_file(const struct safetensors *file, struct error *err);
void weights_to_file(const struct weights *weights, struct safetensors *file);
