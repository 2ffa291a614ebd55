#include "models/network/weights_file.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static bool read_serving(const struct safetensors *file, struct network_shape *shape,
                         struct error *err)
{
    const char *serving = safetensors_text(file, "serving");
    if (serving && strcmp(serving, "carried") == 0)
        return shape->kind != NETWORK_BILSTM ||
               refuse(err, "a Bi-LSTM cannot carry its state; its serving must be \"window\"");
    if (!serving || strcmp(serving, "window") != 0)
        return refuse(err, "its metadata must give serving as \"carried\" or \"window\"");

    const char *text = safetensors_text(file, "window");
    double window = 0;
    if (!text || !text_to_number(text, &window) || window < 1 || window > LONGEST_WINDOW ||
        window != floor(window))
        return refuse(err, "its metadata must give a window of 1 to %d ticks", LONGEST_WINDOW);
    shape->window = (int)window;
    return true;
}

static bool has_layer(const struct safetensors *file, int layer)
{
    char name[TENSOR_NAME_SIZE];
    snprintf(name, sizeof name, "rnn.weight_hh_l%d", layer);
    return safetensors_shape(file, name).rows > 0;
}

static bool read_shape(const struct safetensors *file, struct network_shape *shape,
                       struct error *err)
{
    struct tensor_shape hidden = safetensors_shape(file, "rnn.weight_hh_l0");
    bool is_gru = hidden.rows == 3 * hidden.columns;
    bool goes_both_ways = safetensors_shape(file, "rnn.weight_hh_l0_reverse").rows > 0;
    *shape = (struct network_shape){
        .kind = goes_both_ways ? NETWORK_BILSTM : NETWORK_LSTM,
        .inputs = safetensors_shape(file, "rnn.weight_ih_l0").columns,
        .units = hidden.columns,
        .outputs = safetensors_shape(file, "head.weight").rows,
    };
    while (shape->layers <= MOST_LAYERS && has_layer(file, shape->layers))
        shape->layers++;
    if (shape->layers == 0 || shape->units == 0 || shape->inputs == 0 || shape->outputs == 0)
        return refuse(err, "it lacks rnn.weight_ih_l0, rnn.weight_hh_l0 or head.weight");
    if (shape->layers > MOST_LAYERS || shape->units > MOST_UNITS || shape->inputs > MOST_UNITS ||
        shape->outputs > MOST_UNITS)
        return refuse(err, "the network is past the limit of %d layers of %d units", MOST_LAYERS,
                      MOST_UNITS);
    if (is_gru && goes_both_ways)
        return refuse(err, "it is a bidirectional GRU; expected a GRU, an LSTM or a Bi-LSTM");
    if (is_gru)
        shape->kind = NETWORK_GRU;
    return read_serving(file, shape, err);
}

static struct tensor_shape shape_of(const struct tensor_place *tensor)
{
    return (struct tensor_shape){tensor->rows, tensor->columns};
}

struct weights *weights_from_file(const struct safetensors *file, struct error *err)
{
    struct network_shape shape;
    if (!read_shape(file, &shape, err))
        return NULL;
    struct weights *weights = weights_create(shape);
    for (int i = 0; i < weights->tensor_count; i++) {
        const struct tensor_place *tensor = &weights->tensors[i];
        if (!safetensors_get(file, tensor->name, shape_of(tensor), weights->values + tensor->offset,
                             err)) {
            weights_destroy(weights);
            return NULL;
        }
    }
    return weights;
}

void weights_to_file(const struct weights *weights, struct safetensors *file)
{
    char window[NUMBER_TEXT_SIZE];
    text_from_number(window, weights->shape.window, 0);
    safetensors_set_text(file, "serving", weights->shape.window ? "window" : "carried");
    if (weights->shape.window)
        safetensors_set_text(file, "window", window);
    for (int i = 0; i < weights->tensor_count; i++) {
        const struct tensor_place *tensor = &weights->tensors[i];
        safetensors_add(file, tensor->name, shape_of(tensor), weights->values + tensor->offset);
    }
}
