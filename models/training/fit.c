#include "models/training/fit.h"

#include <string.h>

#include "models/training/scaling.h"
#include "proto/base/memory.h"
#include "proto/base/random.h"

static const double held_out_share = 0.1;

struct fit_request fit_request_default(void)
{
    return (struct fit_request){
        .with_field = true,
        .kinds = {1, {NETWORK_GRU}},
        .units = {1, {64}},
        .layers = {1, {2}},
        .learning_rates = {1, {0.002}},
        .dropouts = {1, {0}},
        .window = 10,
        .training = {.loss = LOSS_ABSOLUTE,
                     .epochs = 30,
                     .batch = 64,
                     .seed = 1,
                     .anneals = true,
                     .patience = 12},
    };
}

static bool check_runs(const struct observed_run *runs, int count, struct error *err)
{
    if (count < 2)
        return refuse(err, "training needs at least two runs, so that one can be held out");
    for (int i = 0; i < count; i++) {
        const char *key = job_process_difference(&runs[0].job, &runs[i].job);
        if (key)
            return refuse(err,
                          "the jobs of %s and %s differ in %s; a model is for one material "
                          "and beam",
                          runs[0].path, runs[i].path, key);
        if (runs[i].count == 0)
            return refuse(err, "%s never lights the laser", runs[i].path);
    }
    return true;
}

static struct model *model_for(const struct job *job, bool with_field)
{
    struct model *model = allocate(1, sizeof *model);
    model->job = job_default();
    model->job.material = job->material;
    model->job.beam = job->beam;
    model->job.surroundings = job->surroundings;
    int end = with_field ? FEATURE_COUNT : FIRST_FIELD_FEATURE;
    for (int feature = FIRST_MOTION_FEATURE; feature < end; feature++)
        model->inputs[model->input_count++] = feature;
    return model;
}

static double pick(const struct choices *choices, int *combination)
{
    double value = choices->at[*combination % choices->count];
    *combination /= choices->count;
    return value;
}

static struct weights *starting_weights(struct network_shape shape, int seed)
{
    struct weights *weights = weights_create(shape);
    weights_randomise(weights, seed);
    /* With a head of zeros, training starts from the linear fit. */
    const struct tensor_place *head = weights_of_head(weights);
    memset(weights->values + head->offset, 0, (weights->count - head->offset) * sizeof(float));
    return weights;
}

static struct weights *best_network(const struct fit_request *request, const struct dataset *data,
                                    const struct dataset *held_out)
{
    int combinations = request->kinds.count * request->units.count * request->layers.count *
                       request->learning_rates.count * request->dropouts.count;
    struct weights *best = NULL;
    double best_loss = INFINITY;
    for (int i = 0; i < combinations; i++) {
        int rest = i;
        struct network_shape shape = {.inputs = data->input_count,
                                      .outputs = 2 * data->target_count};
        struct training training = request->training;
        shape.kind = (enum network_kind)pick(&request->kinds, &rest);
        shape.units = (int)pick(&request->units, &rest);
        shape.layers = (int)pick(&request->layers, &rest);
        shape.window = shape.kind == NETWORK_BILSTM ? request->window : 0;
        training.learning_rate = pick(&request->learning_rates, &rest);
        training.dropout = pick(&request->dropouts, &rest);

        struct weights *weights = starting_weights(shape, training.seed);
        struct training_result result = train(weights, &training, data, held_out);
        if (request->report && result.epochs > 0)
            request->report(&shape, &training, result);
        bool is_best = !best || result.validation_loss < best_loss;
        weights_destroy(is_best ? best : weights);
        best = is_best ? weights : best;
        best_loss = is_best ? result.validation_loss : best_loss;
    }
    return best;
}

static int ascending(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Split conformal prediction: scales each interval until it holds its share of held-out truths. */
static void calibrate(struct weights *weights, const struct dataset *data, const bool *is_settled,
                      struct crew *crew)
{
    float *outputs = dataset_outputs(data, weights, PRECISION_FLOATS, crew);
    float *log_ratios = allocate_floats(data->ticks);
    size_t targets = (size_t)data->target_count;
    float *log_width_bias = weights->values + weights_of_head(weights)[1].offset + targets;
    for (size_t target = 0; target < targets; target++) {
        size_t count = 0;
        for (size_t tick = 0; tick < data->ticks; tick++) {
            const float *output = outputs + 2 * tick * targets + target;
            size_t at = tick * targets + target;
            if (is_settled[tick] && data->importance[at] > 0)
                log_ratios[count++] =
                    logf(fabsf(output[0] - data->targets[at]) + 1e-6F) - output[targets];
        }
        qsort(log_ratios, count, sizeof *log_ratios, ascending);
        if (count > 0)
            log_width_bias[target] += log_ratios[(size_t)(INTERVAL_COVERAGE * (double)count)];
    }
    free(log_ratios);
    free(outputs);
}

static void fit_network(struct model *model, const struct fit_request *request,
                        struct run_list training, struct run_list held_out)
{
    bool *is_settled = NULL;
    struct dataset data = dataset_of(model, training, NULL);
    struct dataset held_out_data = dataset_of(model, held_out, &is_settled);
    model->weights = best_network(request, &data, &held_out_data);
    calibrate(model->weights, &held_out_data, is_settled, request->training.crew);
    model_prepare(model, PRECISION_SHORTS);
    dataset_release(&data);
    dataset_release(&held_out_data);
    free(is_settled);
}

struct model *fit_model(const struct fit_request *request, const struct job *job,
                        const struct observed_run *runs, int count, struct error *err)
{
    if (!check_runs(runs, count, err))
        return NULL;
    int *order = allocate((size_t)count, sizeof *order);
    const struct observed_run **shuffled = allocate((size_t)count, sizeof(struct observed_run *));
    struct random random = random_stream((uint64_t)request->training.seed, 1);
    random_order(&random, order, count);
    for (int i = 0; i < count; i++)
        shuffled[i] = &runs[order[i]];
    struct run_list held_out = {shuffled, (int)ceil(held_out_share * count)};
    struct run_list training = {shuffled + held_out.count, count - held_out.count};

    struct model *model = model_for(&runs[0].job, request->with_field);
    model->job.deposit = job->deposit;
    if (scaling_fit(model, training, err)) {
        fit_network(model, request, training, held_out);
    } else {
        model_destroy(model);
        model = NULL;
    }
    free(shuffled);
    free(order);
    return model;
}
