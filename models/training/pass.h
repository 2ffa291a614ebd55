/* A batch of sequences forwards through a network, and the loss's gradient backwards through it.
 * Arrays are ordered by tick, then sequence, then value. */
#pragma once

#include "base/random.h"
#include "models/kernels/kernels.h"
#include "models/network/weights.h"

/* One direction of one layer. `hidden` and `memory` have one more tick: the state it began with. */
struct cell_trace {
    float *sums, *hidden, *memory, *saved;
};

struct pass {
    const struct kernels *kernels;
    const struct weights *weights;
    const float *transposed; /* the same offsets as the weights, with each matrix transposed */
    int ticks, sequences;
    int first_output; /* earlier ticks have no outputs: in a window, all but the last */
    float dropout;

    float *inputs;  /* the caller fills it */
    float *outputs; /* pass_forward() fills it; the caller replaces it with the loss's derivative */
    float *gradient;

    struct cell_trace cells[MOST_LAYERS][2];
    float *layer_outputs[MOST_LAYERS], *kept[MOST_LAYERS];
    float *d_layer[2], *d_hidden_sums, *d_hidden, *d_memory, *hidden_sums;
};

struct pass *pass_create(const struct weights *weights, const float *transposed, int ticks,
                         int sequences, float dropout);
void pass_destroy(struct pass *pass);

/* Rows `first_row` up to `end_row` of a matrix, into its transpose. */
void transpose_rows(const struct weights *weights, const struct tensor_place *tensor, int first_row,
                    int end_row, float *transposed);

/* A sequence's state, for a network that carries it: 2 floats for each unit of each layer. */
void pass_load_state(struct pass *pass, int sequence, const float *state);
void pass_save_state(const struct pass *pass, int sequence, float *state);

void pass_forward(struct pass *pass, struct random *random);
void pass_backward(struct pass *pass);
