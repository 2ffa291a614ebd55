#include "models/training/scaling.h"

#include <cblas.h>
#include <lapacke.h>

#include "base/memory.h"

enum { TERMS = FEATURE_COUNT + 1 };

/* The first moments of a pool, and its freezing, count for less than the settled pool. */
static const float unsettled_importance = 0.3F;

/* Every run starts on a fresh plate, but a real build spends nearly all of its time on a warm part.
 * So a run's ticks grow in importance, for this long or until it is half over. */
static const double first_importance = 0.1, warm_after_s = 90;

/* Control acts on the depth, and no sensor can correct it. */
static const float depth_importance = 3;

static const double ridge = 1e-3;

struct moments {
    double count, sum, sum_of_squares;
};

static void moments_add(struct moments *moments, double value)
{
    moments->count++;
    moments->sum += value;
    moments->sum_of_squares += value * value;
}

static double mean_of(struct moments moments)
{
    return moments.sum / moments.count;
}

/* 1 for a value that never changes. */
static double deviation_of(struct moments moments)
{
    double variance = moments.sum_of_squares / moments.count - square(mean_of(moments));
    return variance > 1e-9 * (1 + square(mean_of(moments))) ? sqrt(variance) : 1;
}

/* A tick in which the laser or the motion starts has a mean that the machine never ran at. */
static bool shows_range(const struct observed_tick *tick, int feature)
{
    if (feature != FEATURE_POWER_W && feature != FEATURE_SPEED_MM_S)
        return tick->features[FEATURE_POWER_W] > 0;
    float value = tick->features[feature];
    return tick->is_settled && value > 0 &&
           fabsf(value - tick[-1].features[feature]) < 0.02F * value;
}

static void fit_input(struct model *model, struct run_list runs, int input)
{
    int feature = model->inputs[input];
    struct moments moments = {0};
    struct range range = EMPTY_RANGE;
    for (int r = 0; r < runs.count; r++)
        for (size_t t = 0; t < runs.at[r]->count; t++) {
            const struct observed_tick *tick = &runs.at[r]->ticks[t];
            moments_add(&moments, tick->features[feature]);
            if (shows_range(tick, feature))
                range_include(&range, tick->features[feature]);
        }
    model->input_mean[input] = (float)mean_of(moments);
    model->input_scale[input] = (float)deviation_of(moments);
    model->input_low[input] = range.low <= range.high ? (float)range.low : 0;
    model->input_high[input] = range.low <= range.high ? (float)range.high : 0;
}

static void fit_outputs(struct model *model, struct run_list runs)
{
    struct moments moments[POOL_OUTPUTS] = {0};
    for (int r = 0; r < runs.count; r++)
        for (size_t t = 0; t < runs.at[r]->count; t++)
            for (int i = 0; i < POOL_OUTPUTS; i++) {
                const struct observed_tick *tick = &runs.at[r]->ticks[t];
                if (tick->is_settled && !isnan(tick->outputs[i]))
                    moments_add(&moments[i], tick->outputs[i]);
            }
    for (int i = 0; i < POOL_OUTPUTS; i++)
        if (moments[i].count > 0) {
            model->outputs[model->output_count] = i;
            model->output_mean[model->output_count] = (float)mean_of(moments[i]);
            model->output_scale[model->output_count++] = (float)deviation_of(moments[i]);
        }
}

static float scaled_output(const struct model *model, const struct observed_tick *tick, int output)
{
    return (tick->outputs[model->outputs[output]] - model->output_mean[output]) /
           model->output_scale[output];
}

/* Ridge regression on settled ticks. Each row of `terms` is the inputs, a 1, and the target. */
static void fit_line(struct model *model, struct run_list runs, int output)
{
    int unknowns = model->input_count + 1;
    int width = unknowns + 1;
    double *products = allocate((size_t)width * (size_t)width, sizeof *products);
    for (int r = 0; r < runs.count; r++) {
        const struct observed_run *run = runs.at[r];
        double *terms = allocate(run->count * (size_t)width, sizeof *terms);
        int rows = 0;
        for (const struct observed_tick *tick = run->ticks; tick < run->ticks + run->count;
             tick++) {
            float row[TERMS + 1];
            row[unknowns] = scaled_output(model, tick, output);
            if (!tick->is_settled || isnan(row[unknowns]))
                continue;
            model_scale_inputs(model, tick->features, row);
            row[unknowns - 1] = 1;
            for (int i = 0; i < width; i++)
                terms[(ptrdiff_t)rows * width + i] = row[i];
            rows++;
        }
        cblas_dsyrk(CblasColMajor, CblasUpper, CblasNoTrans, width, rows, 1, terms, width, 1,
                    products, width);
        free(terms);
    }

    double *solution = products + (ptrdiff_t)unknowns * width;
    double ticks = products[(ptrdiff_t)(unknowns - 1) * (width + 1)];
    for (ptrdiff_t i = 0; i < unknowns - 1; i++)
        products[i * (width + 1)] += ridge * ticks;
    if (LAPACKE_dposv(LAPACK_COL_MAJOR, 'U', unknowns, 1, products, width, solution, width) == 0) {
        for (int i = 0; i < model->input_count; i++)
            model->linear[output * model->input_count + i] = (float)solution[i];
        model->output_mean[output] += model->output_scale[output] * (float)solution[unknowns - 1];
    }
    free(products);
}

bool scaling_fit(struct model *model, struct run_list runs, struct error *err)
{
    fit_outputs(model, runs);
    if (model->output_count == 0)
        return refuse(err, "the runs have no output, such as peak_temp_c or depth_mm, on any row "
                           "where the laser has been lit for 0.3 s");
    for (int i = 0; i < model->output_count; i++)
        if (model->output_mean[i] == 0)
            return refuse(
                err,
                "%s is 0 in all of the training runs, so nothing ever melts; they need more power",
                output_quantities[model->outputs[i]].name);
    for (int input = 0; input < model->input_count; input++)
        fit_input(model, runs, input);
    openblas_set_num_threads(1); /* its sums then come out the same on any number of cores */
    for (int output = 0; output < model->output_count; output++)
        fit_line(model, runs, output);
    return true;
}

/* Errors are judged against the value itself, so a small pool's count for more. */
static float importance_of(const struct model *model, const struct observed_tick *tick, int output)
{
    float value = tick->outputs[model->outputs[output]];
    float typical = fabsf(model->output_mean[output]) + 1e-6F;
    float relative = 1.5F * typical / (fmaxf(value, 0) + 0.5F * typical);
    return (tick->is_settled ? relative : unsettled_importance) *
           (model->outputs[output] == DEPTH_MM ? depth_importance : 1);
}

static float importance_by_age(const struct observed_run *run, size_t tick)
{
    double warmth = (double)tick / lesser(warm_after_s * TICKS_PER_S, (double)run->count / 2);
    return (float)lesser(first_importance + (1 - first_importance) * warmth, 1);
}

static void add_tick(struct dataset *data, const struct model *model,
                     const struct observed_tick *tick, float by_age)
{
    float *inputs = data->inputs + data->ticks * (size_t)data->input_count;
    model_scale_inputs(model, tick->features, inputs);
    for (int output = 0; output < model->output_count; output++) {
        float target = scaled_output(model, tick, output);
        for (int i = 0; i < model->input_count; i++)
            target -= model->linear[output * model->input_count + i] * inputs[i];
        size_t at = data->ticks * (size_t)data->target_count + (size_t)output;
        data->targets[at] = isnan(target) ? 0 : target;
        data->importance[at] = isnan(target) ? 0 : by_age * importance_of(model, tick, output);
    }
    if (tick->starts_episode)
        data->episodes[data->episode_count++].first = data->ticks;
    data->episodes[data->episode_count - 1].end = ++data->ticks;
}

struct dataset dataset_of(const struct model *model, struct run_list runs)
{
    size_t ticks = 0;
    size_t episodes = 0;
    for (int r = 0; r < runs.count; r++)
        for (size_t t = 0; t < runs.at[r]->count; t++, ticks++)
            episodes += runs.at[r]->ticks[t].starts_episode;
    struct dataset data = {
        .input_count = model->input_count,
        .target_count = model->output_count,
        .inputs = allocate_floats(ticks * (size_t)model->input_count),
        .targets = allocate_floats(ticks * (size_t)model->output_count),
        .importance = allocate_floats(ticks * (size_t)model->output_count),
        .episodes = allocate(episodes, sizeof *data.episodes),
    };
    for (int r = 0; r < runs.count; r++)
        for (size_t t = 0; t < runs.at[r]->count; t++)
            add_tick(&data, model, &runs.at[r]->ticks[t], importance_by_age(runs.at[r], t));
    return data;
}
