#include "models/training/dataset.h"

#include <string.h>

#include "proto/base/memory.h"

void dataset_release(struct dataset *data)
{
    free(data->inputs);
    free(data->targets);
    free(data->importance);
    free(data->episodes);
    *data = (struct dataset){0};
}

struct serving {
    const struct dataset *data;
    struct network *network;
    size_t output_count;
    float *outputs;
};

static void serve_episode(void *context, int index)
{
    const struct serving *serving = context;
    const struct dataset *data = serving->data;
    float *state = allocate_floats(network_state_floats(serving->network));
    for (size_t tick = data->episodes[index].first; tick < data->episodes[index].end; tick++)
        memcpy(serving->outputs + tick * serving->output_count,
               network_step(serving->network, state, data->inputs + tick * (size_t)data->input_count),
               serving->output_count * sizeof(float));
    free(state);
}

float *dataset_outputs(const struct dataset *data, const struct weights *weights, struct crew *crew)
{
    size_t output_count = (size_t)weights->shape.outputs;
    struct serving serving = {data, network_create(weights, kernels_best()), output_count,
                              allocate_floats(data->ticks * output_count)};
    crew_run(crew, data->episode_count, serve_episode, &serving);
    network_destroy(serving.network);
    return serving.outputs;
}
