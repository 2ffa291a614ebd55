#include "models/training/pass.h"

#include <string.h>

#include "base/memory.h"

struct pass *pass_create(const struct weights *weights, const float *transposed, int ticks,
                         int sequences, float dropout)
{
    struct network_shape shape = weights->shape;
    struct pass *pass = allocate(1, sizeof *pass);
    size_t batch = (size_t)sequences;
    size_t rows = (size_t)ticks * batch;
    size_t units = (size_t)shape.units;
    size_t width = units * (size_t)network_directions(shape);
    size_t gates = (size_t)network_gate_rows(shape);
    *pass = (struct pass){
        .kernels = kernels_best(),
        .weights = weights,
        .transposed = transposed,
        .ticks = ticks,
        .sequences = sequences,
        .first_output = shape.window ? ticks - 1 : 0,
        .dropout = dropout,
        .inputs = allocate_floats(rows * (size_t)shape.inputs),
        .outputs = allocate_floats(rows * (size_t)shape.outputs),
        .gradient = allocate_floats(weights->count),
        .d_layer = {allocate_floats(rows * width), allocate_floats(rows * width)},
        .d_hidden_sums = allocate_floats(rows * gates),
        .d_hidden = allocate_floats(batch * units),
        .d_memory = allocate_floats(batch * units),
        .hidden_sums = allocate_floats(batch * gates),
    };
    for (int layer = 0; layer < shape.layers; layer++) {
        pass->layer_outputs[layer] = allocate_floats(rows * width);
        pass->kept[layer] = allocate_floats(rows * width);
        for (int direction = 0; direction < network_directions(shape); direction++)
            pass->cells[layer][direction] = (struct cell_trace){
                allocate_floats(rows * gates), allocate_floats((rows + batch) * units),
                allocate_floats((rows + batch) * units),
                allocate_floats(rows * CELL_SAVED * units)};
    }
    return pass;
}

void pass_destroy(struct pass *pass)
{
    float *arrays[] = {pass->inputs,     pass->outputs,    pass->gradient,
                       pass->d_layer[0], pass->d_layer[1], pass->d_hidden_sums,
                       pass->d_hidden,   pass->d_memory,   pass->hidden_sums};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    for (int layer = 0; layer < MOST_LAYERS; layer++) {
        free(pass->layer_outputs[layer]);
        free(pass->kept[layer]);
        for (struct cell_trace *cell = pass->cells[layer]; cell < pass->cells[layer] + 2; cell++) {
            free(cell->sums);
            free(cell->hidden);
            free(cell->memory);
            free(cell->saved);
        }
    }
    free(pass);
}

void transpose_rows(const struct weights *weights, const struct tensor_place *tensor, int first_row,
                    int end_row, float *transposed)
{
    const float *from = weights->values + tensor->offset;
    float *to = transposed + tensor->offset;
    for (ptrdiff_t column = 0; column < tensor->columns; column++)
        for (ptrdiff_t row = first_row; row < end_row; row++)
            to[column * tensor->rows + row] = from[row * tensor->columns + column];
}

void pass_load_state(struct pass *pass, int sequence, const float *state)
{
    size_t units = (size_t)pass->weights->shape.units;
    size_t at = (size_t)sequence * units;
    for (int layer = 0; layer < pass->weights->shape.layers; layer++, state += 2 * units) {
        memcpy(pass->cells[layer][0].hidden + at, state, units * sizeof *state);
        memcpy(pass->cells[layer][0].memory + at, state + units, units * sizeof *state);
    }
}

void pass_save_state(const struct pass *pass, int sequence, float *state)
{
    size_t units = (size_t)pass->weights->shape.units;
    size_t at = (size_t)(pass->ticks * pass->sequences + sequence) * units;
    for (int layer = 0; layer < pass->weights->shape.layers; layer++, state += 2 * units) {
        memcpy(state, pass->cells[layer][0].hidden + at, units * sizeof *state);
        memcpy(state + units, pass->cells[layer][0].memory + at, units * sizeof *state);
    }
}

/* A linear map and its bias, with `first` up to `end` as the rows of the batch that it acts on. */
struct linear {
    const struct tensor_place *tensor;
    ptrdiff_t first, end;
};

static void linear_forward(const struct pass *pass, struct linear map, const float *inputs,
                           float *results)
{
    const struct tensor_place *w = map.tensor;
    pass->kernels->product(&(struct product){
        (int)(map.end - map.first), w->rows, w->columns, inputs + map.first * w->columns,
        w->columns, 1, pass->transposed + w->offset, pass->weights->values + w[1].offset, 0,
        results + map.first * w->rows});
}

static void add_input_gradient(const struct pass *pass, struct linear map, const float *d_results,
                               float *d_inputs)
{
    const struct tensor_place *w = map.tensor;
    float *sums = d_inputs + map.first * w->columns;
    pass->kernels->product(&(struct product){
        (int)(map.end - map.first), w->columns, w->rows, d_results + map.first * w->rows, w->rows,
        1, pass->weights->values + w->offset, sums, w->columns, sums});
}

static void set_weight_gradient(const struct pass *pass, struct linear map, const float *d_results,
                                const float *inputs)
{
    const struct tensor_place *w = map.tensor;
    pass->kernels->product(&(struct product){
        w->rows, w->columns, (int)(map.end - map.first), d_results + map.first * w->rows, 1,
        w->rows, inputs + map.first * w->columns, NULL, 0, pass->gradient + w->offset});
}

static void set_bias_gradient(const struct pass *pass, struct linear map, const float *d_results)
{
    const struct tensor_place *w = map.tensor;
    const float one = 1;
    pass->kernels->product(&(struct product){1, w->rows, (int)(map.end - map.first), &one, 0, 0,
                                             d_results + map.first * w->rows, NULL, 0,
                                             pass->gradient + w[1].offset});
}

/* One direction of one layer. Its state before row r is `old` rows on in its trace, and its state
 * after is `new` rows on. */
struct sweep {
    const struct tensor_place *tensors;
    const struct cell_trace *trace;
    const float *inputs;
    int direction, first_tick, steps;
    ptrdiff_t batch, units, gates, width, old, new;
    struct linear from_input;
    bool starts_at_zero;
};

static struct sweep sweep_of(const struct pass *pass, int layer, int direction)
{
    struct network_shape shape = pass->weights->shape;
    const struct tensor_place *tensors = weights_of_cell(pass->weights, layer, direction);
    /* Going backwards, the top layer can stop at the first tick that has an output. */
    int first_tick = direction && layer == shape.layers - 1 ? pass->first_output : 0;
    ptrdiff_t batch = pass->sequences;
    return (struct sweep){
        .tensors = tensors,
        .trace = &pass->cells[layer][direction],
        .inputs = layer ? pass->layer_outputs[layer - 1] : pass->inputs,
        .direction = direction,
        .first_tick = first_tick,
        .steps = pass->ticks - first_tick,
        .batch = batch,
        .units = shape.units,
        .gates = network_gate_rows(shape),
        .width = (ptrdiff_t)network_directions(shape) * shape.units,
        .old = direction ? batch : 0,
        .new = direction ? 0 : batch,
        .from_input = {&tensors[INPUT_WEIGHTS], first_tick * batch, pass->ticks * batch},
        .starts_at_zero = shape.window > 0,
    };
}

static ptrdiff_t first_row_of(const struct sweep *s, int step)
{
    return (s->first_tick + (s->direction ? s->steps - 1 - step : step)) * s->batch;
}

static void sweep_forward(const struct pass *pass, const struct sweep *s, float *layer_output)
{
    const struct cell_trace *trace = s->trace;
    bool is_gru = pass->weights->shape.kind == NETWORK_GRU;
    const float *hidden_bias = pass->weights->values + s->tensors[HIDDEN_BIAS].offset;
    linear_forward(pass, s->from_input, s->inputs, trace->sums);
    for (int step = 0; step < s->steps; step++) {
        ptrdiff_t first = first_row_of(s, step);
        bool is_zero = step == 0 && s->starts_at_zero;
        if (!is_zero)
            linear_forward(pass, (struct linear){&s->tensors[HIDDEN_WEIGHTS], 0, s->batch},
                           trace->hidden + (first + s->old) * s->units, pass->hidden_sums);
        for (ptrdiff_t row = first; row < first + s->batch; row++) {
            ptrdiff_t old = (row + s->old) * s->units;
            ptrdiff_t new = (row + s->new) * s->units;
            (is_gru ? pass->kernels->gru_forward : pass->kernels->lstm_forward)(&(struct cell_step){
                (int)s->units, trace->sums + row * s->gates,
                is_zero ? hidden_bias : pass->hidden_sums + (row - first) * s->gates,
                trace->hidden + old, trace->memory + old, trace->hidden + new, trace->memory + new,
                trace->saved + row *CELL_SAVED * s->units});
            memcpy(layer_output + row * s->width + s->direction * s->units, trace->hidden + new,
                   (size_t)s->units * sizeof *layer_output);
        }
    }
}

/* The sums are not needed again, so their derivatives take their place. */
static void sweep_backward(const struct pass *pass, const struct sweep *s, const float *d_output,
                           float *d_inputs)
{
    const struct cell_trace *trace = s->trace;
    bool is_gru = pass->weights->shape.kind == NETWORK_GRU;
    float *d_hidden_sums = is_gru ? pass->d_hidden_sums : trace->sums;
    struct linear from_hidden = {&s->tensors[HIDDEN_WEIGHTS], 0, s->batch};
    memset(pass->d_hidden, 0, (size_t)(s->batch * s->units) * sizeof(float));
    memset(pass->d_memory, 0, (size_t)(s->batch * s->units) * sizeof(float));
    for (int step = s->steps - 1; step >= 0; step--) {
        ptrdiff_t first = first_row_of(s, step);
        for (ptrdiff_t row = first; row < first + s->batch; row++) {
            ptrdiff_t old = (row + s->old) * s->units;
            ptrdiff_t own = (row - first) * s->units;
            (is_gru ? pass->kernels->gru_backward
                    : pass->kernels->lstm_backward)(&(struct cell_gradient){
                (int)s->units, trace->saved + row * CELL_SAVED * s->units, trace->hidden + old,
                trace->memory + old, d_output + row * s->width + s->direction * s->units,
                pass->d_hidden + own, pass->d_memory + own, trace->sums + row * s->gates,
                d_hidden_sums + row * s->gates});
        }
        if (step > 0)
            add_input_gradient(pass, from_hidden, d_hidden_sums + first * s->gates, pass->d_hidden);
    }

    from_hidden.first = s->from_input.first;
    from_hidden.end = s->from_input.end;
    set_bias_gradient(pass, from_hidden, d_hidden_sums);
    if (s->starts_at_zero && s->direction)
        from_hidden.end -= s->batch;
    else if (s->starts_at_zero)
        from_hidden.first += s->batch;
    set_weight_gradient(pass, from_hidden, d_hidden_sums, trace->hidden + s->old * s->units);
    set_bias_gradient(pass, s->from_input, trace->sums);
    set_weight_gradient(pass, s->from_input, trace->sums, s->inputs);
    if (d_inputs)
        add_input_gradient(pass, s->from_input, trace->sums, d_inputs);
}

static size_t layer_floats(const struct pass *pass)
{
    return (size_t)(pass->ticks * pass->sequences) *
           (size_t)weights_of_head(pass->weights)->columns;
}

/* As in PyTorch, between layers only. */
static bool drops_out(const struct pass *pass, int layer)
{
    return pass->dropout > 0 && layer < pass->weights->shape.layers - 1;
}

static struct linear head_of(const struct pass *pass)
{
    ptrdiff_t batch = pass->sequences;
    return (struct linear){weights_of_head(pass->weights), pass->first_output * batch,
                           pass->ticks * batch};
}

void pass_forward(struct pass *pass, struct random *random)
{
    struct network_shape shape = pass->weights->shape;
    for (int layer = 0; layer < shape.layers; layer++) {
        for (int direction = 0; direction < network_directions(shape); direction++) {
            struct sweep sweep = sweep_of(pass, layer, direction);
            sweep_forward(pass, &sweep, pass->layer_outputs[layer]);
        }
        if (drops_out(pass, layer)) {
            pass->kernels->dropout_mask(pass->kept[layer], layer_floats(pass), pass->dropout,
                                        (uint32_t)random_bits(random));
            pass->kernels->scale_each(pass->layer_outputs[layer], pass->kept[layer],
                                      layer_floats(pass));
        }
    }
    linear_forward(pass, head_of(pass), pass->layer_outputs[shape.layers - 1], pass->outputs);
}

void pass_backward(struct pass *pass)
{
    struct network_shape shape = pass->weights->shape;
    size_t bytes = layer_floats(pass) * sizeof(float);
    float *d_output = memset(pass->d_layer[shape.layers % 2], 0, bytes);
    set_bias_gradient(pass, head_of(pass), pass->outputs);
    set_weight_gradient(pass, head_of(pass), pass->outputs, pass->layer_outputs[shape.layers - 1]);
    add_input_gradient(pass, head_of(pass), pass->outputs, d_output);

    for (int layer = shape.layers - 1; layer >= 0; layer--) {
        float *d_inputs = layer ? memset(pass->d_layer[layer % 2], 0, bytes) : NULL;
        if (drops_out(pass, layer))
            pass->kernels->scale_each(d_output, pass->kept[layer], layer_floats(pass));
        for (int direction = 0; direction < network_directions(shape); direction++) {
            struct sweep sweep = sweep_of(pass, layer, direction);
            sweep_backward(pass, &sweep, d_output, d_inputs);
        }
        d_output = d_inputs;
    }
}
