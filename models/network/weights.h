/* A stacked recurrent network with a linear head: its shape, and its weights as PyTorch has them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum network_kind { NETWORK_GRU, NETWORK_LSTM, NETWORK_BILSTM, NETWORK_KINDS };
enum { MOST_LAYERS = 8, MOST_UNITS = 1024, LONGEST_WINDOW = 200 };
enum { MOST_TENSORS = 8 * MOST_LAYERS + 2, TENSOR_NAME_SIZE = 40 };

extern const char *const network_kind_names[NETWORK_KINDS + 1];

struct network_shape {
    enum network_kind kind;
    int inputs, units, layers, outputs;
    int window; /* ticks that are run from a zero state; 0 carries the state for ever */
};

/* A matrix, or a vector if it has no columns, at an offset in the flat array of weights. */
struct tensor_place {
    char name[TENSOR_NAME_SIZE];
    int rows, columns;
    size_t offset;
};

/* Tensors come in this order for each direction of each layer. The head's two come last. */
enum { INPUT_WEIGHTS, INPUT_BIAS, HIDDEN_WEIGHTS, HIDDEN_BIAS, TENSORS_PER_CELL };

struct weights {
    struct network_shape shape;
    struct tensor_place tensors[MOST_TENSORS];
    int tensor_count;
    size_t count; /* of floats, with padding between tensors */
    float *values;
};

static inline int network_directions(struct network_shape shape)
{
    return shape.kind == NETWORK_BILSTM ? 2 : 1;
}

static inline int network_gate_rows(struct network_shape shape)
{
    return (shape.kind == NETWORK_GRU ? 3 : 4) * shape.units;
}

static inline size_t tensor_size(const struct tensor_place *tensor)
{
    return (size_t)tensor->rows * (size_t)(tensor->columns ? tensor->columns : 1);
}

/* All zero. */
struct weights *weights_create(struct network_shape shape);
void weights_destroy(struct weights *weights);

/* As PyTorch starts them: uniform within one over the root of the number of units. */
void weights_randomise(struct weights *weights, int seed);

static inline const struct tensor_place *weights_of_cell(const struct weights *weights, int layer,
                                                         int direction)
{
    int cell = layer * network_directions(weights->shape) + direction;
    return &weights->tensors[(ptrdiff_t)cell * TENSORS_PER_CELL];
}

/* Its bias follows it. */
static inline const struct tensor_place *weights_of_head(const struct weights *weights)
{
    return &weights->tensors[weights->tensor_count - 2];
}
