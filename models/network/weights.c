#include "models/network/weights.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/random.h"
#include "models/kernels/kernels.h"

const char *const network_kind_names[] = {"gru", "lstm", "bilstm", NULL};

static void add_tensor(struct weights *weights, const char *name, const char *suffix, int rows,
                       int columns)
{
    struct tensor_place *tensor = &weights->tensors[weights->tensor_count++];
    *tensor = (struct tensor_place){.rows = rows, .columns = columns, .offset = weights->count};
    snprintf(tensor->name, sizeof tensor->name, "%s%s", name, suffix);
    weights->count += round_up(tensor_size(tensor), VECTOR_FLOATS);
}

struct weights *weights_create(struct network_shape shape)
{
    struct weights *weights = allocate(1, sizeof *weights);
    weights->shape = shape;
    int rows = network_gate_rows(shape);
    int width = network_directions(shape) * shape.units;
    for (int layer = 0; layer < shape.layers; layer++)
        for (int direction = 0; direction < network_directions(shape); direction++) {
            char suffix[24];
            snprintf(suffix, sizeof suffix, "_l%d%s", layer, direction ? "_reverse" : "");
            add_tensor(weights, "rnn.weight_ih", suffix, rows, layer ? width : shape.inputs);
            add_tensor(weights, "rnn.bias_ih", suffix, rows, 0);
            add_tensor(weights, "rnn.weight_hh", suffix, rows, shape.units);
            add_tensor(weights, "rnn.bias_hh", suffix, rows, 0);
        }
    add_tensor(weights, "head.weight", "", shape.outputs, width);
    add_tensor(weights, "head.bias", "", shape.outputs, 0);
    weights->values = allocate_floats(weights->count);
    return weights;
}

void weights_destroy(struct weights *weights)
{
    if (weights)
        free(weights->values);
    free(weights);
}

void weights_randomise(struct weights *weights, int seed)
{
    struct random random = random_stream((uint64_t)seed, 0);
    double limit = 1 / sqrt(weights->shape.units);
    for (int t = 0; t < weights->tensor_count; t++) {
        const struct tensor_place *tensor = &weights->tensors[t];
        for (size_t i = 0; i < tensor_size(tensor); i++)
            weights->values[tensor->offset + i] = (float)random_between(&random, -limit, limit);
    }
}
