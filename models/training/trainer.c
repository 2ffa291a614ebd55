#include "models/training/trainer.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec3.h"
#include "models/training/pass.h"

/* A batch is split into shards of this many sequences, however many threads there are. */
enum { SHARD_SEQUENCES = 32, MOST_SHARDS = MOST_GRADIENTS };

/* A network that carries its state learns from stretches of this many ticks, in random order. Each
 * begins with the state that the stretch before it last ended with. */
enum { STRETCH_TICKS = 32 };

/* This share of stretches begin with another's state instead, and are not scored; those after them
 * are. So the network learns to forget, and cannot latch on to something that a long build did. */
static const double borrowed_state_share = 0.15;

struct example {
    ptrdiff_t first_tick; /* a window may reach back before its episode, whose first tick repeats */
    struct episode episode;
};

struct trainer {
    struct weights *weights;
    const struct training *training;
    const struct dataset *data;
    struct example *examples;
    int example_count, *order;
    float *states;
    size_t state_floats;
    struct pass *shards[MOST_SHARDS];
    int shard_count, shard_sequences;
    struct descent *descent;

    int batch_start, batch_size;
    bool *has_borrowed_state; /* for each place in the batch */
    long step;
};

static bool has_target(const struct dataset *data, size_t tick)
{
    for (int i = 0; i < data->target_count; i++)
        if (data->importance[tick * (size_t)data->target_count + (size_t)i] > 0)
            return true;
    return false;
}

static void list_examples(struct trainer *trainer)
{
    const struct dataset *data = trainer->data;
    int window = trainer->weights->shape.window;
    size_t capacity = 0;
    for (const struct episode *e = data->episodes; e < data->episodes + data->episode_count; e++)
        for (size_t tick = e->first; tick < e->end; tick += window ? 1 : STRETCH_TICKS) {
            if (window && !has_target(data, tick))
                continue;
            trainer->examples =
                make_room(trainer->examples, &capacity, (size_t)trainer->example_count + 1,
                          sizeof(struct example));
            trainer->examples[trainer->example_count++] =
                (struct example){(ptrdiff_t)tick - (window ? window - 1 : 0), *e};
        }
    trainer->order = allocate((size_t)trainer->example_count, sizeof *trainer->order);
}

static void set_up(struct trainer *trainer)
{
    struct network_shape shape = trainer->weights->shape;
    int batch = trainer->training->batch;
    trainer->descent =
        descent_create(trainer->training->rule, trainer->weights, trainer->training->thread_pool);
    list_examples(trainer);
    trainer->state_floats = shape.window ? 0 : 2 * (size_t)shape.layers * (size_t)shape.units;
    trainer->states = allocate_floats((size_t)trainer->example_count * trainer->state_floats);
    trainer->shard_count = (int)clamp(ceil((double)batch / SHARD_SEQUENCES), 1, MOST_SHARDS);
    trainer->shard_sequences = (batch + trainer->shard_count - 1) / trainer->shard_count;
    trainer->has_borrowed_state =
        allocate((size_t)trainer->shard_count * (size_t)trainer->shard_sequences, sizeof(bool));
    for (int i = 0; i < trainer->shard_count; i++)
        trainer->shards[i] =
            pass_create(trainer->weights, descent_transposed(trainer->descent),
                        shape.window ? shape.window : STRETCH_TICKS, trainer->shard_sequences,
                        (float)trainer->training->dropout);
}

static void release(struct trainer *trainer)
{
    for (int i = 0; i < trainer->shard_count; i++)
        pass_destroy(trainer->shards[i]);
    descent_destroy(trainer->descent);
    free(trainer->examples);
    free(trainer->order);
    free(trainer->states);
    free(trainer->has_borrowed_state);
}

/* The last batch of an epoch may be short. Its spare places repeat an example, and do not count. */
static int example_at(const struct trainer *trainer, int place)
{
    return trainer->order[trainer->batch_start + (place < trainer->batch_size ? place : 0)];
}

static size_t tick_of(const struct example *example, int step)
{
    return (size_t)clamp((double)(example->first_tick + step), (double)example->episode.first,
                         (double)example->episode.end - 1);
}

static void run_shard(void *context, int shard)
{
    const struct trainer *trainer = context;
    const struct dataset *data = trainer->data;
    struct pass *pass = trainer->shards[shard];
    int first_place = shard * pass->sequences;
    size_t inputs = (size_t)data->input_count;
    struct random random = random_stream((uint64_t)trainer->training->seed,
                                         (uint64_t)trainer->step * MOST_SHARDS + (uint64_t)shard);
    for (int i = 0; i < pass->sequences; i++) {
        int index = example_at(trainer, first_place + i);
        for (int step = 0; step < pass->ticks; step++)
            memcpy(pass->inputs + (size_t)(step * pass->sequences + i) * inputs,
                   data->inputs + tick_of(&trainer->examples[index], step) * inputs,
                   inputs * sizeof(float));
        if (!trainer->state_floats)
            continue;
        bool has_borrowed_state = trainer->has_borrowed_state[first_place + i] =
            random_chance(&random, borrowed_state_share);
        int lender = has_borrowed_state ? random_below(&random, trainer->example_count) : index;
        pass_load_state(pass, i, trainer->states + (size_t)lender * trainer->state_floats);
    }
    pass_forward(pass, &random);

    int outputs = trainer->weights->shape.outputs;
    int values = trainer->batch_size * (pass->ticks - pass->first_output) * data->target_count;
    for (int i = 0; i < pass->sequences; i++) {
        const struct example *example = &trainer->examples[example_at(trainer, first_place + i)];
        for (int step = pass->first_output; step < pass->ticks; step++) {
            size_t at = tick_of(example, step) * (size_t)data->target_count;
            bool counts = first_place + i < trainer->batch_size &&
                          !trainer->has_borrowed_state[first_place + i] &&
                          example->first_tick + step < (ptrdiff_t)example->episode.end;
            loss_apply(trainer->training->loss,
                       pass->outputs + (ptrdiff_t)(step * pass->sequences + i) * outputs, outputs,
                       data->targets + at, data->importance + at, data->target_count,
                       counts ? 1.0F / (float)values : 0);
        }
    }
    pass_backward(pass);
}

static void hand_states_on(struct trainer *trainer)
{
    for (int place = 0; place < trainer->batch_size; place++) {
        int index = example_at(trainer, place);
        const struct example *example = &trainer->examples[index];
        if (example->first_tick + STRETCH_TICKS < (ptrdiff_t)example->episode.end)
            pass_save_state(trainer->shards[place / trainer->shard_sequences],
                            place % trainer->shard_sequences,
                            trainer->states + (size_t)(index + 1) * trainer->state_floats);
    }
}

static void take_step(struct trainer *trainer, double share_done)
{
    const struct training *training = trainer->training;
    trainer->step++;
    thread_pool_run(training->thread_pool, trainer->shard_count, run_shard, trainer);
    if (trainer->state_floats)
        hand_states_on(trainer);

    const float *gradients[MOST_SHARDS];
    for (int i = 0; i < trainer->shard_count; i++)
        gradients[i] = trainer->shards[i]->gradient;
    double rate = training->learning_rate;
    if (training->anneals)
        rate *= lesser(1, share_done / 0.02) * (1 + cos(M_PI * share_done)) / 2;
    descent_step(trainer->descent, gradients, trainer->shard_count, rate);
}

static void run_epoch(struct trainer *trainer, int epoch)
{
    const struct training *training = trainer->training;
    struct random random = random_stream((uint64_t)training->seed, ~(uint64_t)epoch);
    random_order(&random, trainer->order, trainer->example_count);
    for (int start = 0; start < trainer->example_count; start += training->batch) {
        trainer->batch_start = start;
        trainer->batch_size = (int)lesser(training->batch, trainer->example_count - start);
        double epochs_done = epoch + (start + 0.5 * trainer->batch_size) / trainer->example_count;
        take_step(trainer, epochs_done / training->epochs);
        if (training->progress)
            training->progress(training->context, epochs_done, training->epochs);
    }
}

static double mean_loss(const struct trainer *trainer, const struct dataset *data)
{
    int output_count = trainer->weights->shape.outputs;
    size_t targets = (size_t)data->target_count;
    float *outputs =
        dataset_outputs(data, trainer->weights, PRECISION_FLOATS, trainer->training->thread_pool);
    double total = 0;
    for (size_t tick = 0; tick < data->ticks; tick++)
        total += loss_apply(trainer->training->loss, outputs + tick * (size_t)output_count,
                            output_count, data->targets + tick * targets,
                            data->importance + tick * targets, data->target_count, 0);
    free(outputs);
    return total / (double)(data->ticks * targets);
}

struct training_result train(struct weights *weights, const struct training *training,
                             const struct dataset *data, const struct dataset *validation)
{
    struct trainer trainer = {.weights = weights, .training = training, .data = data};
    set_up(&trainer);
    size_t bytes = weights->count * sizeof(float);
    float *best = memcpy(allocate_floats(weights->count), weights->values, bytes);
    struct training_result result = {0, validation ? mean_loss(&trainer, validation) : NAN};
    int best_epoch = 0;
    while (result.epochs < training->epochs &&
           (!validation || result.epochs - best_epoch < training->patience)) {
        run_epoch(&trainer, result.epochs++);
        double loss = validation ? mean_loss(&trainer, validation) : NAN;
        if (loss < result.validation_loss) {
            result.validation_loss = loss;
            best_epoch = result.epochs;
            memcpy(best, weights->values, bytes);
        }
    }
    if (validation)
        memcpy(weights->values, best, bytes);
    free(best);
    release(&trainer);
    return result;
}
