/* The GRU and LSTM cells as PyTorch defines them, each with its backward pass. */
#pragma once

#include "models/kernels/vector.h"

/* One vector's worth of units, in arrays that hold a block of `units` values for each gate. */
struct slice {
    ptrdiff_t first, units;
};

INLINE vector get(struct slice slice, const float *blocks, int block)
{
    return load(blocks + block * slice.units + slice.first);
}

INLINE void put(struct slice slice, float *blocks, int block, vector value)
{
    store_up_to(blocks + block * slice.units + slice.first, value,
                (int)(slice.units - slice.first));
}

INLINE vector gate_sum(struct slice slice, const struct cell_step *step, int gate)
{
    return get(slice, step->from_input, gate) + get(slice, step->from_hidden, gate);
}

enum { GRU_RESET, GRU_UPDATE, GRU_CANDIDATE, GRU_RECALLED };

static void gru_forward(const struct cell_step *step)
{
    for (struct slice s = {0, step->units}; s.first < s.units; s.first += LANES) {
        vector reset = sigmoid(gate_sum(s, step, GRU_RESET));
        vector update = sigmoid(gate_sum(s, step, GRU_UPDATE));
        vector recalled = get(s, step->from_hidden, GRU_CANDIDATE);
        vector candidate = vector_tanh(get(s, step->from_input, GRU_CANDIDATE) + reset * recalled);
        put(s, step->next_hidden, 0, candidate + update * (get(s, step->hidden, 0) - candidate));
        if (step->saved) {
            put(s, step->saved, GRU_RESET, reset);
            put(s, step->saved, GRU_UPDATE, update);
            put(s, step->saved, GRU_CANDIDATE, candidate);
            put(s, step->saved, GRU_RECALLED, recalled);
        }
    }
}

static void gru_backward(const struct cell_gradient *d)
{
    for (struct slice s = {0, d->units}; s.first < s.units; s.first += LANES) {
        vector reset = get(s, d->saved, GRU_RESET);
        vector update = get(s, d->saved, GRU_UPDATE);
        vector candidate = get(s, d->saved, GRU_CANDIDATE);
        vector d_hidden = get(s, d->hidden, 0) + get(s, d->from_above, 0);
        vector d_blend = d_hidden * (1.0F - update);
        vector d_candidate = d_blend * (1.0F - candidate * candidate);
        vector d_update = d_blend * update * (get(s, d->old_hidden, 0) - candidate);
        vector d_reset = d_candidate * get(s, d->saved, GRU_RECALLED) * reset * (1.0F - reset);
        put(s, d->from_input, GRU_RESET, d_reset);
        put(s, d->from_input, GRU_UPDATE, d_update);
        put(s, d->from_input, GRU_CANDIDATE, d_candidate);
        put(s, d->from_hidden, GRU_RESET, d_reset);
        put(s, d->from_hidden, GRU_UPDATE, d_update);
        put(s, d->from_hidden, GRU_CANDIDATE, d_candidate * reset);
        put(s, d->hidden, 0, d_hidden * update);
    }
}

enum { LSTM_INPUT, LSTM_FORGET, LSTM_CANDIDATE, LSTM_OUTPUT, LSTM_SQUASHED };

static void lstm_forward(const struct cell_step *step)
{
    for (struct slice s = {0, step->units}; s.first < s.units; s.first += LANES) {
        vector input = sigmoid(gate_sum(s, step, LSTM_INPUT));
        vector forget = sigmoid(gate_sum(s, step, LSTM_FORGET));
        vector candidate = vector_tanh(gate_sum(s, step, LSTM_CANDIDATE));
        vector output = sigmoid(gate_sum(s, step, LSTM_OUTPUT));
        vector memory = forget * get(s, step->memory, 0) + input * candidate;
        vector squashed = vector_tanh(memory);
        put(s, step->next_memory, 0, memory);
        put(s, step->next_hidden, 0, output * squashed);
        if (step->saved) {
            put(s, step->saved, LSTM_INPUT, input);
            put(s, step->saved, LSTM_FORGET, forget);
            put(s, step->saved, LSTM_CANDIDATE, candidate);
            put(s, step->saved, LSTM_OUTPUT, output);
            put(s, step->saved, LSTM_SQUASHED, squashed);
        }
    }
}

/* An LSTM only ever adds its two sums, so they share one derivative: from_input. */
static void lstm_backward(const struct cell_gradient *d)
{
    for (struct slice s = {0, d->units}; s.first < s.units; s.first += LANES) {
        vector input = get(s, d->saved, LSTM_INPUT);
        vector forget = get(s, d->saved, LSTM_FORGET);
        vector candidate = get(s, d->saved, LSTM_CANDIDATE);
        vector output = get(s, d->saved, LSTM_OUTPUT);
        vector squashed = get(s, d->saved, LSTM_SQUASHED);
        vector d_hidden = get(s, d->hidden, 0) + get(s, d->from_above, 0);
        vector d_memory = get(s, d->memory, 0) + d_hidden * output * (1.0F - squashed * squashed);
        vector d_forget = d_memory * get(s, d->old_memory, 0);
        put(s, d->from_input, LSTM_INPUT, d_memory * candidate * input * (1.0F - input));
        put(s, d->from_input, LSTM_FORGET, d_forget * forget * (1.0F - forget));
        put(s, d->from_input, LSTM_CANDIDATE, d_memory * input * (1.0F - candidate * candidate));
        put(s, d->from_input, LSTM_OUTPUT, d_hidden * squashed * output * (1.0F - output));
        put(s, d->memory, 0, d_memory * forget);
        put(s, d->hidden, 0, splat(0));
    }
}
