#include "models/training/dataset.h"

#include <string.h>

#include "base/memory.h"

void dataset_release(struct dataset *data)
{
    free(data->inputs);
    free(data->targets);
    free(data->importance);
    free(data->episodes);
    *data = (struct dataset){0};
}

enum { SIDE_BY_SIDE = 4 };

struct serving {
    const struct dataset *data;
    struct network *network;
    size_t output_count;
    float *outputs;
};

/* A few episodes side by side, longest first, so that they drop off the end as they finish. */
static void serve_episodes(void *context, int group)
{
    const struct serving *serving = context;
    const struct dataset *data = serving->data;
    const struct episode *episodes = data->episodes + (ptrdiff_t)group * SIDE_BY_SIDE;
    size_t count = (size_t)(data->episodes + data->episode_count - episodes);
    count = count < SIDE_BY_SIDE ? count : SIDE_BY_SIDE;
    size_t width = (size_t)data->input_count;
    size_t state_floats = network_state_floats(serving->network);
    float *states = allocate_floats(count * state_floats);
    float *inputs = allocate_floats(count * width);
    for (size_t step = 0; count > 0; step++) {
        for (size_t i = 0; i < count; i++)
            memcpy(inputs + i * width, data->inputs + (episodes[i].first + step) * width,
                   width * sizeof *inputs);
        network_step(serving->network, states, inputs, (int)count);
        for (size_t i = 0; i < count; i++)
            memcpy(serving->outputs + (episodes[i].first + step) * serving->output_count,
                   network_outputs(serving->network, states + i * state_floats),
                   serving->output_count * sizeof(float));
        while (count > 0 && episodes[count - 1].first + step + 1 >= episodes[count - 1].end)
            count--;
    }
    free(inputs);
    free(states);
}

static int longest_first(const void *a, const void *b)
{
    const struct episode *pair[] = {a, b};
    size_t lengths[] = {pair[0]->end - pair[0]->first, pair[1]->end - pair[1]->first};
    return (lengths[0] < lengths[1]) - (lengths[0] > lengths[1]);
}

float *dataset_outputs(const struct dataset *data, const struct weights *weights,
                       enum precision precision, struct thread_pool *thread_pool)
{
    struct dataset sorted = *data;
    sorted.episodes =
        allocate_copy(data->episodes, (size_t)data->episode_count * sizeof *data->episodes);
    qsort(sorted.episodes, (size_t)data->episode_count, sizeof *data->episodes, longest_first);
    size_t output_count = (size_t)weights->shape.outputs;
    struct serving serving = {&sorted, network_create(weights, precision, kernels_best()),
                              output_count, allocate_floats(data->ticks * output_count)};
    thread_pool_run(thread_pool, (data->episode_count + SIDE_BY_SIDE - 1) / SIDE_BY_SIDE,
                    serve_episodes, &serving);
    network_destroy(serving.network);
    free(sorted.episodes);
    return serving.outputs;
}
