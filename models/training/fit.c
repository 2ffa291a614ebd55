#include "models/training/fit.h"

#include <string.h>

#include "base/memory.h"
#include "models/training/intervals.h"
#include "models/training/scaling.h"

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
                     .epochs = 20,
                     .batch = 64,
                     .seed = 1,
                     .rule = DESCENT_SOAP,
                     .anneals = true,
                     .patience = 12},
    };
}

static bool check_runs(const struct job *job, const struct observed_run *runs, int count,
                       struct error *err)
{
    if (count < 2)
        return refuse(err, "training needs at least two runs, so that one can be held out");
    for (int i = 0; i < count; i++) {
        if (!job_check_process(&runs[i].job, job ? job : &runs[0].job, err))
            return failed_at(err,
                             "a model is for one material and beam, but the job of %s is unlike %s",
                             runs[i].path, job ? "--job" : runs[0].path);
        if (runs[i].count == 0)
            return refuse(err, "%s never lights the laser", runs[i].path);
    }
    return true;
}

static bool have_same_conditions(const struct job *a, const struct job *b)
{
    return a->deposit.layer_mm == b->deposit.layer_mm &&
           a->deposit.width_mm == b->deposit.width_mm &&
           a->surroundings.convection_w_m2k == b->surroundings.convection_w_m2k;
}

/* The first runs are enough to judge by. */
static const struct job *commonest_job(const struct observed_run *runs, int count)
{
    const struct job *commonest = NULL;
    int most = 0;
    for (int i = 0; i < count && i < 100; i++) {
        int alike = 0;
        for (int other = 0; other < count; other++)
            alike += have_same_conditions(&runs[i].job, &runs[other].job);
        if (!commonest || alike > most) {
            commonest = &runs[i].job;
            most = alike;
        }
    }
    return commonest;
}

static struct model *model_for(const struct job *job, bool with_field)
{
    struct model *model = allocate(1, sizeof *model);
    model->job = job_of_process(job);
    model->job.surroundings = job->surroundings;
    model->job.deposit = job->deposit;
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

static void fit_network(struct model *model, const struct fit_request *request,
                        struct run_list training, struct run_list held_out)
{
    struct dataset data = dataset_of(model, training);
    struct dataset held_out_data = dataset_of(model, held_out);
    model->weights = best_network(request, &data, &held_out_data);
    intervals_calibrate(model->weights, &held_out_data, held_out, request->training.thread_pool);
    model_prepare(model, PRECISION_SHORTS);
    dataset_release(&data);
    dataset_release(&held_out_data);
}

struct model *fit_model(const struct fit_request *request, const struct job *job,
                        const struct observed_run *runs, int count, struct error *err)
{
    if (!check_runs(job, runs, count, err))
        return NULL;
    struct split split;
    struct model *model = model_for(job ? job : commonest_job(runs, count), request->with_field);
    if (split_runs(runs, count, request->training.seed, &split, err) &&
        scaling_fit(model, split.training, err)) {
        fit_network(model, request, split.training, split.held_out);
    } else {
        model_destroy(model);
        model = NULL;
    }
    split_release(&split);
    return model;
}
