#include "models/network/network.h"

#include <string.h>

#include "proto/base/memory.h"

struct packed_cell {
    struct packed_matrix from_input, from_hidden;
};

/* Where things lie in a state, in floats. */
struct state_layout {
    size_t hidden, memory; /* of each layer */
    size_t from_input, from_hidden, outputs;
    size_t has_begun, history, sequences[2]; /* for windows */
    size_t total;
};

struct network {
    struct network_shape shape;
    const struct kernels *kernels;
    void (*forward)(const struct cell_step *step);
    struct packed_cell cells[MOST_LAYERS][2];
    struct packed_matrix head;
    size_t padded_units;
    struct state_layout at;
};

/* The tensor after the matrix is its bias. */
static struct packed_matrix pack(const struct weights *weights, const struct tensor_place *tensor)
{
    return packed_matrix_of(weights->values + tensor[0].offset, weights->values + tensor[1].offset,
                            tensor->rows, tensor->columns);
}

static size_t reserve(struct state_layout *at, size_t floats)
{
    size_t start = at->total;
    at->total += round_up(floats, VECTOR_FLOATS);
    return start;
}

struct network *network_create(const struct weights *weights, const struct kernels *kernels)
{
    struct network *network = allocate(1, sizeof *network);
    struct network_shape shape = network->shape = weights->shape;
    network->kernels = kernels;
    network->forward = shape.kind == NETWORK_GRU ? kernels->gru_forward : kernels->lstm_forward;
    for (int layer = 0; layer < shape.layers; layer++)
        for (int direction = 0; direction < network_directions(shape); direction++) {
            const struct tensor_place *cell = weights_of_cell(weights, layer, direction);
            network->cells[layer][direction] = (struct packed_cell){
                pack(weights, &cell[INPUT_WEIGHTS]), pack(weights, &cell[HIDDEN_WEIGHTS])};
        }
    network->head = pack(weights, weights_of_head(weights));

    struct state_layout *at = &network->at;
    size_t window = (size_t)shape.window;
    network->padded_units = round_up((size_t)shape.units, VECTOR_FLOATS);
    at->hidden = reserve(at, (size_t)shape.layers * network->padded_units);
    at->memory = reserve(at, (size_t)shape.layers * network->padded_units);
    at->from_input = reserve(at, (size_t)network_gate_rows(shape));
    at->from_hidden = reserve(at, (size_t)network_gate_rows(shape));
    at->outputs = reserve(at, (size_t)shape.outputs);
    at->has_begun = reserve(at, 1);
    at->history = reserve(at, window * (size_t)shape.inputs);
    for (int i = 0; i < 2; i++)
        at->sequences[i] = reserve(at, window * (size_t)network->head.columns);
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
        archive_floats(archive, state + network->at.hidden + layer * network->padded_units, (size_t)shape.units);
        archive_floats(archive, state + network->at.memory + layer * network->padded_units, (size_t)shape.units);
    }
    archive_floats(archive, state + network->at.has_begun, 1);
    archive_floats(archive, state + network->at.history, (size_t)shape.window * (size_t)shape.inputs);
}

/* Returns the layer's new hidden state. */
static float *step_cell(const struct network *network, float *state, int layer, int direction,
                        const float *input)
{
    const struct packed_cell *cell = &network->cells[layer][direction];
    float *hidden = state + network->at.hidden + (size_t)layer * network->padded_units;
    float *memory = state + network->at.memory + (size_t)layer * network->padded_units;
    float *from_input = state + network->at.from_input;
    float *from_hidden = state + network->at.from_hidden;
    network->kernels->multiply(&cell->from_hidden, hidden, from_hidden);
    network->kernels->multiply(&cell->from_input, input, from_input);
    network->forward(&(struct cell_step){network->shape.units, from_input, from_hidden, hidden,
                                         memory, hidden, memory, NULL});
    return hidden;
}

static const float *slide_window(const struct network *network, float *state, const float *input)
{
    size_t inputs = (size_t)network->shape.inputs;
    size_t last = (size_t)network->shape.window - 1;
    float *history = state + network->at.history;
    memmove(history, history + inputs, last * inputs * sizeof *history);
    for (size_t t = state[network->at.has_begun] != 0 ? last : 0; t <= last; t++)
        memcpy(history + t * inputs, input, inputs * sizeof *history);
    state[network->at.has_begun] = 1;
    return history;
}

static const float *run_window(const struct network *network, float *state, const float *sequence)
{
    struct network_shape shape = network->shape;
    ptrdiff_t width = network->head.columns;
    for (int layer = 0; layer < shape.layers; layer++) {
        float *results = state + network->at.sequences[layer % 2];
        ptrdiff_t inputs = layer ? width : shape.inputs;
        for (int direction = 0; direction < network_directions(shape); direction++) {
            memset(state, 0, network->at.from_input * sizeof *state);
            /* The head sees only the last tick, which is the top layer's first going backwards. */
            int steps = direction && layer == shape.layers - 1 ? 1 : shape.window;
            for (int step = 0; step < steps; step++) {
                int t = direction ? shape.window - 1 - step : step;
                memcpy(results + t * width + (ptrdiff_t)direction * shape.units,
                       step_cell(network, state, layer, direction, sequence + t * inputs),
                       (size_t)shape.units * sizeof *results);
            }
        }
        sequence = results;
    }
    return sequence + (shape.window - 1) * width;
}

const float *network_step(const struct network *network, float *state, const float *input)
{
    if (network->shape.window > 0)
        input = run_window(network, state, slide_window(network, state, input));
    else
        for (int layer = 0; layer < network->shape.layers; layer++)
            input = step_cell(network, state, layer, 0, input);
    network->kernels->multiply(&network->head, input, state + network->at.outputs);
    return state + network->at.outputs;
}
