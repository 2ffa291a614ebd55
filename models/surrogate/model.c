#include "models/surrogate/model.h"

#include "base/memory.h"
#include "models/surrogate/field_model.h"

const char *const model_kind_names[] = {"network", "beads", "field"};

void model_prepare(struct model *model, enum precision precision)
{
    const float no_bias[OUTPUT_COUNT] = {0};
    network_destroy(model->network);
    packed_matrix_release(&model->packed_linear);
    model->kernels = kernels_best();
    model->network = network_create(model->weights, precision, model->kernels);
    model->packed_linear = packed_matrix_of(model->linear, no_bias, model->output_count,
                                            model->input_count, PRECISION_FLOATS, model->kernels);
}

void model_destroy(struct model *model)
{
    if (!model)
        return;
    weights_destroy(model->weights);
    network_destroy(model->network);
    packed_matrix_release(&model->packed_linear);
    bead_model_destroy(model->wire.beads);
    free(model->file);
    free(model);
}

static bool network_predicts(const struct model *model, enum output output)
{
    for (int i = 0; i < model->output_count; i++)
        if (model->outputs[i] == (int)output)
            return true;
    return false;
}

static struct range network_range(const struct model *model, enum input setting)
{
    int feature = feature_named(input_quantities[setting].name);
    for (int i = 0; i < model->input_count; i++)
        if (model->inputs[i] == feature)
            return (struct range){model->input_low[i], model->input_high[i]};
    return (struct range){-INFINITY, INFINITY};
}

static bool beads_predict(const struct model *model, enum output output)
{
    return model->wire.outputs[output] >= 0;
}

static struct range beads_range(const struct model *model, enum input setting)
{
    return wire_model_range(&model->wire, setting);
}

static bool field_predicts(const struct model *model, enum output output)
{
    return (int)output < POOL_OUTPUTS;
}

static struct range field_range(const struct model *model, enum input setting)
{
    return field_model_range(&model->job, setting);
}

static const struct {
    bool is_measured, is_for_one_process, extrapolates;
    const struct run_layout *layout;
    bool (*predicts)(const struct model *model, enum output output);
    struct range (*setting_range)(const struct model *model, enum input setting);
} kinds[MODEL_KINDS] = {
    [MODEL_NETWORK] = {false, true, false, &pool_layout, network_predicts, network_range},
    [MODEL_BEADS] = {true, false, false, &bead_layout, beads_predict, beads_range},
    [MODEL_FIELD] = {false, true, true, &pool_layout, field_predicts, field_range},
};

struct run_layout model_layout(const struct model *model)
{
    struct run_layout layout = *kinds[model->kind].layout;
    layout.has_intervals = true;
    return layout;
}

bool model_is_measured(const struct model *model)
{
    return kinds[model->kind].is_measured;
}

bool model_extrapolates(const struct model *model)
{
    return kinds[model->kind].extrapolates;
}

enum field_use model_field_use(const struct model *model)
{
    for (int i = 0; i < model->input_count; i++)
        if (model->inputs[i] >= FIRST_FIELD_FEATURE)
            return FIELD_FOR_FEATURES;
    return model->kind == MODEL_FIELD ? FIELD_ALONE : NO_FIELD;
}

bool model_network_covers(const struct model *model, const struct job *job)
{
    return model->kind == MODEL_NETWORK && job_check_process(job, &model->job, &(struct error){0});
}

bool model_check_job(const struct model *model, const struct job *job, const char *job_path,
                     struct error *err)
{
    struct error why;
    if (kinds[model->kind].is_for_one_process && !job_check_process(job, &model->job, &why))
        return refuse(err,
                      "%s is not for this model: %s. Correct the job; or name no model, and the "
                      "heat field will serve alone; "
                      "or train one: meltwin learn --job %s -o model.safetensors",
                      job_path, why.text, job_path);
    enum field_use use = model_field_use(model);
    if (use == FIELD_ALONE)
        return field_model_can_serve(job, err) || failed_at(err, "%s", job_path);
    return use == NO_FIELD || field_can_solve(job, feature_resolution(job), err);
}

bool model_predicts(const struct model *model, enum output output)
{
    return kinds[model->kind].predicts(model, output);
}

struct range model_setting_range(const struct model *model, enum input setting)
{
    return kinds[model->kind].setting_range(model, setting);
}

void model_scale_inputs(const struct model *model, const float features[FEATURE_COUNT],
                        float *inputs)
{
    for (int i = 0; i < model->input_count; i++)
        inputs[i] = (features[model->inputs[i]] - model->input_mean[i]) / model->input_scale[i];
}

void model_step(const struct model *model, float *state, const float features[FEATURE_COUNT],
                double output[OUTPUT_COUNT], double half_width[OUTPUT_COUNT])
{
    float inputs[FEATURE_COUNT + VECTOR_FLOATS] = {0};
    float line[VECTOR_FLOATS];
    model_scale_inputs(model, features, inputs);
    model->kernels->multiply_floats(&model->packed_linear,
                                    &(struct vectors){1, inputs, 0, line, 0});
    network_step(model->network, state, inputs, 1);
    const float *head = network_outputs(model->network, state);

    for (int i = 0; i < OUTPUT_COUNT; i++)
        output[i] = half_width[i] = NAN;
    for (int i = 0; i < model->output_count; i++) {
        double scale = model->output_scale[i];
        output[model->outputs[i]] = model->output_mean[i] + scale * (head[i] + line[i]);
        if (model->weights->shape.outputs > model->output_count)
            half_width[model->outputs[i]] = scale * exp(lesser(head[model->output_count + i], 5));
    }
}
