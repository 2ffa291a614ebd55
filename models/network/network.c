#include "models/network/network.h"

#include <string.h>

#include "base/memory.h"

struct packed_cell {
    struct packed_matrix from_input, from_hidden;
};

/* Where things lie in a state, in floats. */
struct state_layout {
    size_t hidden, memory, shorts; /* of each layer; the last is the hidden state again */
    size_t from_input, from_hidden, outputs;
    size_t has_begun, history, sequences[2], short_sequence, input_sums; /* for windows */
    size_t total;
};

struct network {
    struct network_shape shape;
    enum precision precision;
    const struct kernels *kernels;
    void (*forward)(const struct cell_step *step);
    struct packed_cell cells[MOST_LAYERS][2];
    struct packed_matrix head;
    size_t padded_units,
        short_row; /* the floats that a layer's state, and a tick of a window, take */
    struct state_layout at;
};

/* The tensor after the matrix is its bias. */
static struct packed_matrix pack(const struct network *network, const struct weights *weights,
                                 const struct tensor_place *tensor, enum precision precision)
{
    return packed_matrix_of(weights->values + tensor[0].offset, weights->values + tensor[1].offset,
                            tensor->rows, tensor->columns, precision, network->kernels);
}

static size_t reserve(struct state_layout *at, size_t floats)
{
    size_t start = at->total;
    at->total += round_up(floats, VECTOR_FLOATS);
    return start;
}

struct network *network_create(const struct weights *weights, enum precision precision,
                               const struct kernels *kernels)
{
    struct network *network = allocate(1, sizeof *network);
    struct network_shape shape = network->shape = weights->shape;
    network->precision = precision;
    network->kernels = kernels;
    network->forward = shape.kind == NETWORK_GRU ? kernels->gru_forward : kernels->lstm_forward;
    for (int layer = 0; layer < shape.layers; layer++)
        for (int direction = 0; direction < network_directions(shape); direction++) {
            const struct tensor_place *cell = weights_of_cell(weights, layer, direction);
            network->cells[layer][direction] = (struct packed_cell){
                pack(network, weights, &cell[INPUT_WEIGHTS], layer ? precision : PRECISION_FLOATS),
                pack(network, weights, &cell[HIDDEN_WEIGHTS], precision)};
        }
    network->head = pack(network, weights, weights_of_head(weights), PRECISION_FLOATS);

    struct state_layout *at = &network->at;
    size_t window = (size_t)shape.window;
    network->padded_units = round_up((size_t)shape.units, VECTOR_FLOATS);
    network->short_row = round_up((size_t)network->head.columns, VECTOR_FLOATS) / 2;
    at->hidden = reserve(at, (size_t)shape.layers * network->padded_units);
    at->memory = reserve(at, (size_t)shape.layers * network->padded_units);
    at->shorts = reserve(at, (size_t)shape.layers * network->padded_units);
    at->from_input = reserve(at, (size_t)network_gate_rows(shape));
    at->from_hidden = reserve(at, (size_t)network_gate_rows(shape));
    at->outputs = reserve(at, (size_t)shape.outputs);
    at->has_begun = reserve(at, 1);
    at->history = reserve(at, window * (size_t)shape.inputs);
    for (int i = 0; i < 2; i++)
        at->sequences[i] = reserve(at, window * (size_t)network->head.columns + VECTOR_FLOATS);
    at->input_sums = reserve(at, window * (size_t)network->cells[0][0].from_input.rows);
    at->short_sequence = reserve(at, window * network->short_row);
    return network;
}

void network_destroy(struct network *network)
{
    if (!network)
        return;
    for (int layer = 0; layer < MOST_LAYERS; layer++)
        for (int direction = 0; direction < 2; direction++) {
            packed_matrix_release(&network->cells[layer][direction].from_input);
            packed_matrix_release(&network->cells[layer][direction].from_hidden);
        }
    packed_matrix_release(&network->head);
    free(network);
}

size_t network_state_floats(const struct network *network)
{
    return network->at.total;
}

void network_archive(const struct network *network, float *state, struct archive *archive)
{
    struct network_shape shape = network->shape;
    for (size_t layer = 0; layer < (size_t)shape.layers; layer++) {
        size_t offset = layer * network->padded_units;
        archive_floats(archive, state + network->at.hidden + offset, (size_t)shape.units);
        network->kernels->shorten(state + network->at.hidden + offset, shape.units,
                                  state + network->at.shorts + offset);
        archive_floats(archive, state + network->at.memory + offset, (size_t)shape.units);
    }
    archive_floats(archive, state + network->at.has_begun, 1);
    archive_floats(archive, state + network->at.history,
                   (size_t)shape.window * (size_t)shape.inputs);
}

static void multiply(const struct network *network, const struct packed_matrix *matrix,
                     struct vectors vectors)
{
    (matrix->shorts ? network->kernels->multiply_shorts
                    : network->kernels->multiply_floats)(matrix, &vectors);
}

/* From one place in each state to another. */
static struct vectors within(const struct network *network, float *states, int count, size_t input,
                             size_t result)
{
    ptrdiff_t stride = (ptrdiff_t)network->at.total;
    return (struct vectors){count, states + input, stride, states + result, stride};
}

/* Where a layer's hidden state is, as the matrices take it. */
static size_t hidden_input(const struct network *network, int layer)
{
    return (network->precision == PRECISION_SHORTS ? network->at.shorts : network->at.hidden) +
           (size_t)layer * network->padded_units;
}

static void step_cell(const struct network *network, float *state, int layer,
                      const float *from_input, const float *from_hidden)
{
    size_t offset = (size_t)layer * network->padded_units;
    float *hidden = state + network->at.hidden + offset;
    float *memory = state + network->at.memory + offset;
    network->forward(&(struct cell_step){network->shape.units, from_input, from_hidden, hidden,
                                         memory, hidden, memory, NULL});
    network->kernels->shorten(hidden, network->shape.units, state + network->at.shorts + offset);
}

static void step_carried(const struct network *network, float *states, const float *inputs,
                         int count)
{
    const struct state_layout *at = &network->at;
    struct vectors below = {count, inputs, network->shape.inputs, states + at->from_input,
                            (ptrdiff_t)at->total};
    for (int layer = 0; layer < network->shape.layers; layer++) {
        const struct packed_cell *cell = &network->cells[layer][0];
        multiply(network, &cell->from_hidden,
                 within(network, states, count, hidden_input(network, layer), at->from_hidden));
        multiply(network, &cell->from_input, below);
        for (float *state = states; state < states + (size_t)count * at->total; state += at->total)
            step_cell(network, state, layer, state + at->from_input, state + at->from_hidden);
        below = within(network, states, count, hidden_input(network, layer), at->from_input);
    }
    size_t top = at->hidden + (size_t)(network->shape.layers - 1) * network->padded_units;
    multiply(network, &network->head, within(network, states, count, top, at->outputs));
}

static void slide_window(const struct network *network, float *state, const float *input)
{
    size_t inputs = (size_t)network->shape.inputs;
    size_t last = (size_t)network->shape.window - 1;
    float *history = state + network->at.history;
    memmove(history, history + inputs, last * inputs * sizeof *history);
    for (size_t t = state[network->at.has_begun] != 0 ? last : 0; t <= last; t++)
        memcpy(history + t * inputs, input, inputs * sizeof *history);
    state[network->at.has_begun] = 1;
}

/* Weighs all of a window's ticks from `first` on in one go, since none depends on the state. */
static void weigh_window(const struct network *network, float *state,
                         const struct packed_matrix *matrix, int layer, ptrdiff_t first)
{
    const struct state_layout *at = &network->at;
    const float *inputs = state + (layer ? at->sequences[(layer - 1) % 2] : at->history);
    ptrdiff_t stride = matrix->columns;
    if (matrix->shorts) {
        for (ptrdiff_t t = first; t < network->shape.window; t++)
            network->kernels->shorten(inputs + t * stride, matrix->columns,
                                      state + at->short_sequence + (size_t)t * network->short_row);
        inputs = state + at->short_sequence;
        stride = (ptrdiff_t)network->short_row;
    }
    multiply(network, matrix,
             (struct vectors){network->shape.window - (int)first, inputs + first * stride, stride,
                              state + at->input_sums + first * matrix->rows, matrix->rows});
}

static void sweep_window(const struct network *network, float *states, int count, int layer,
                         int direction)
{
    const struct state_layout *at = &network->at;
    const struct packed_cell *cell = &network->cells[layer][direction];
    struct network_shape shape = network->shape;
    float *end = states + (size_t)count * at->total;
    /* The head sees only the last tick, which is the top layer's first going backwards. */
    int steps = direction && layer == shape.layers - 1 ? 1 : shape.window;
    for (float *state = states; state < end; state += at->total) {
        memset(state, 0, at->from_input * sizeof *state);
        weigh_window(network, state, &cell->from_input, layer, shape.window - steps);
    }
    for (int step = 0; step < steps; step++) {
        ptrdiff_t t = direction ? shape.window - 1 - step : step;
        if (step > 0)
            multiply(network, &cell->from_hidden,
                     within(network, states, count, hidden_input(network, layer), at->from_hidden));
        for (float *state = states; state < end; state += at->total) {
            step_cell(network, state, layer, state + at->input_sums + t * cell->from_input.rows,
                      step > 0 ? state + at->from_hidden : cell->from_hidden.bias);
            memcpy(state + at->sequences[layer % 2] + t * network->head.columns +
                       (ptrdiff_t)direction * shape.units,
                   state + at->hidden + (size_t)layer * network->padded_units,
                   (size_t)shape.units * sizeof *state);
        }
    }
}

static void step_windows(const struct network *network, float *states, const float *inputs,
                         int count)
{
    const struct state_layout *at = &network->at;
    struct network_shape shape = network->shape;
    for (size_t i = 0; i < (size_t)count; i++)
        slide_window(network, states + i * at->total, inputs + i * (size_t)shape.inputs);
    for (int layer = 0; layer < shape.layers; layer++)
        for (int direction = 0; direction < network_directions(shape); direction++)
            sweep_window(network, states, count, layer, direction);
    size_t last = at->sequences[(shape.layers - 1) % 2] +
                  (size_t)(shape.window - 1) * (size_t)network->head.columns;
    multiply(network, &network->head, within(network, states, count, last, at->outputs));
}

void network_step(const struct network *network, float *states, const float *inputs, int count)
{
    /* More at once would push the weights out of the cache. */
    enum { AT_ONCE = 8 };
    for (int first = 0; first < count; first += AT_ONCE)
        (network->shape.window ? step_windows
                               : step_carried)(network, states + (size_t)first * network->at.total,
                                               inputs + (ptrdiff_t)first * network->shape.inputs,
                                               count - first < AT_ONCE ? count - first : AT_ONCE);
}

const float *network_outputs(const struct network *network, const float *state)
{
    return state + network->at.outputs;
}
