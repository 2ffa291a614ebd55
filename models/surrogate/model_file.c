/* Reading and writing models. docs/formats.md describes what their files hold. */
#include <string.h>

#include "base/embed.h"
#include "base/memory.h"
#include "base/text.h"
#include "models/network/weights_file.h"
#include "models/surrogate/field_model.h"
#include "models/surrogate/model.h"
#include "proto/files/disk.h"

static const char format_name[] = "meltwin-network", format_version[] = "1";

enum { LARGEST_FILE_BYTES = 512 << 20 };

EMBED(built_in_model, "models/surrogate/default.safetensors");

struct scaling_tensor {
    const char *name;
    struct tensor_shape shape;
    size_t offset;
    bool is_optional;
};

enum { SCALING_TENSORS = 7 };

static void list_scaling(const struct model *model, struct scaling_tensor list[SCALING_TENSORS])
{
    struct tensor_shape inputs = {model->input_count, 0};
    struct tensor_shape outputs = {model->output_count, 0};
    const struct scaling_tensor tensors[SCALING_TENSORS] = {
        {"input.mean", inputs, offsetof(struct model, input_mean), false},
        {"input.scale", inputs, offsetof(struct model, input_scale), false},
        {"input.low", inputs, offsetof(struct model, input_low), false},
        {"input.high", inputs, offsetof(struct model, input_high), false},
        {"output.mean", outputs, offsetof(struct model, output_mean), false},
        {"output.scale", outputs, offsetof(struct model, output_scale), false},
        {"linear.weight", {outputs.rows, inputs.rows}, offsetof(struct model, linear), true},
    };
    memcpy(list, tensors, sizeof tensors);
}

static bool read_names(const struct safetensors *file, const char *key, int (*named)(const char *),
                       int *list, int *count, int most, struct error *err)
{
    const char *text = safetensors_text(file, key);
    if (!text)
        return refuse(err, "its metadata does not list its %s", key);
    char *names = allocate_text("%s", text);
    char *rest = NULL;
    bool ok = true;
    for (char *name = strtok_r(names, ",", &rest); ok && name; name = strtok_r(NULL, ",", &rest)) {
        int found = named(text_trim(name));
        ok = (found >= 0 || refuse(err, "its %s include \"%s\", which is unknown", key, name)) &&
             (*count < most || refuse(err, "it lists more than %d %s", most, key));
        if (ok)
            list[(*count)++] = found;
    }
    free(names);
    return ok;
}

static bool read_scaling(const struct safetensors *file, struct model *model, struct error *err)
{
    struct network_shape shape = model->weights->shape;
    if (shape.inputs != model->input_count ||
        (shape.outputs != model->output_count && shape.outputs != 2 * model->output_count))
        return refuse(err, "it names %d inputs and %d outputs, but its network has %d and %d",
                      model->input_count, model->output_count, shape.inputs, shape.outputs);

    struct scaling_tensor list[SCALING_TENSORS];
    list_scaling(model, list);
    for (const struct scaling_tensor *t = list; t < list + SCALING_TENSORS; t++)
        if ((!t->is_optional || safetensors_shape(file, t->name).rows > 0) &&
            !safetensors_get(file, t->name, t->shape, (float *)((char *)model + t->offset), err))
            return false;
    for (int i = 0; i < model->input_count; i++)
        if (!(model->input_scale[i] > 1e-12F))
            return refuse(err, "input.scale is %g for %s; it must be above zero",
                          model->input_scale[i], feature_name(model->inputs[i]));
    return true;
}

static bool is_known_tensor(const struct model *model, const char *name)
{
    struct scaling_tensor list[SCALING_TENSORS];
    list_scaling(model, list);
    bool is_known = false;
    for (int i = 0; i < SCALING_TENSORS; i++)
        is_known |= strcmp(name, list[i].name) == 0;
    for (int i = 0; i < model->weights->tensor_count; i++)
        is_known |= strcmp(name, model->weights->tensors[i].name) == 0;
    return is_known;
}

/* Served without one of its layers, a network would give other answers than it was trained to. */
static bool check_nothing_is_left(const struct safetensors *file, const struct model *model,
                                  struct error *err)
{
    const char *name = NULL;
    const json_t *entry = NULL;
    json_object_foreach (file->header, name, entry)
        if (json_is_array(json_object_get(entry, "shape")) && !is_known_tensor(model, name))
            return refuse(err, "it has a tensor %s, and only rnn and head can be served", name);
    return true;
}

/* A file that does not say is from before there was a second. */
static bool check_features(const struct safetensors *file, struct error *err)
{
    const char *version = safetensors_text(file, "features");
    version = version ? version : "1";
    return strcmp(version, FEATURES_VERSION) == 0 ||
           refuse(err,
                  "it was trained on version %s of the field and its features, and this release "
                  "has version " FEATURES_VERSION,
                  version);
}

static bool read_model(const struct safetensors *file, struct model *model, struct error *err)
{
    const char *job = safetensors_text(file, "job");
    const char *format = safetensors_text(file, "format");
    if (format && strcmp(format, BEAD_MODEL_FORMAT) == 0) {
        struct bead_model *beads = bead_model_from_file(file, err);
        model->kind = MODEL_BEADS;
        model->job = job_default();
        return beads && wire_model_init(&model->wire, beads, err);
    }
    return safetensors_check_format(file, format_name, format_version, err) &&
           check_features(file, err) && job_parse(job ? job : "", "its job", &model->job, err) &&
           read_names(file, "inputs", feature_named, model->inputs, &model->input_count,
                      FEATURE_COUNT, err) &&
           read_names(file, "outputs", output_named, model->outputs, &model->output_count,
                      OUTPUT_COUNT, err) &&
           (model->weights = weights_from_file(file, err)) && read_scaling(file, model, err) &&
           check_nothing_is_left(file, model, err);
}

static void identify(struct model *model)
{
    unsigned long long hash = bytes_hash(model->file, model->file_size);
    snprintf(model->identity, sizeof model->identity, "%016llx", hash);
}

static bool read_field_model(const void *bytes, size_t size, struct model *model, struct error *err)
{
    char *text = strndup(bytes, size);
    bool ok = job_parse(text, "its job", &model->job, err);
    model->kind = MODEL_FIELD;
    free(text);
    return ok;
}

struct model *model_parse(const void *bytes, size_t size, const char *source, struct error *err)
{
    struct model *model = allocate(1, sizeof *model);
    struct safetensors file = {0};
    bool is_field = size > strlen(FIELD_MODEL_HEAD) &&
                    memcmp(bytes, FIELD_MODEL_HEAD, strlen(FIELD_MODEL_HEAD)) == 0;
    bool ok = is_field
                  ? read_field_model(bytes, size, model, err)
                  : safetensors_parse(bytes, size, &file, err) && read_model(&file, model, err);
    safetensors_release(&file);
    if (!ok) {
        error_prefix(err, "%s", source);
        model_destroy(model);
        return NULL;
    }
    model->file = allocate_copy(bytes, size);
    model->file_size = size;
    identify(model);
    if (model->weights)
        model_prepare(model, PRECISION_SHORTS);
    return model;
}

struct model *model_load(const char *path, struct error *err)
{
    if (!path)
        return model_parse(built_in_model, (size_t)(built_in_model_end - built_in_model),
                           "the built-in model", err);
    size_t size = 0;
    char *bytes = disk_read(path, LARGEST_FILE_BYTES, &size, err);
    struct model *model = bytes ? model_parse(bytes, size, path, err) : NULL;
    free(bytes);
    return model;
}

struct model *model_for_job(const struct job *job, struct error *err)
{
    struct model *model = model_load(NULL, err);
    if (!model || model_network_covers(model, job))
        return model;
    model_destroy(model);
    char *text = field_model_text(job);
    model = model_parse(text, strlen(text), "the field", err);
    free(text);
    return model;
}

struct model *model_load_with_job(const char *model_path, const char *job_path, struct job *job,
                                  struct error *err)
{
    bool is_chosen = job_path && !model_path;
    struct model *model = is_chosen ? NULL : model_load(model_path, err);
    if (!is_chosen && !model)
        return NULL;
    *job = is_chosen ? job_default() : model->job;
    if (!job_path)
        return model;
    *job = job_of_process(job);
    bool ok = job_amend(job_path, job, err) && (model || (model = model_for_job(job, err))) &&
              model_check_job(model, job, job_path, err);
    if (ok)
        return model;
    model_destroy(model);
    return NULL;
}

static void write_names(const struct model *model, struct safetensors *file)
{
    const char *names[FEATURE_COUNT];
    char text[FEATURE_COUNT * 32];
    for (int i = 0; i < model->input_count; i++)
        names[i] = feature_name(model->inputs[i]);
    safetensors_set_text(file, "inputs", text_join(text, sizeof text, names, model->input_count));
    for (int i = 0; i < model->output_count; i++)
        names[i] = output_quantities[model->outputs[i]].name;
    safetensors_set_text(file, "outputs", text_join(text, sizeof text, names, model->output_count));
}

bool model_save(const struct model *model, const char *path, struct error *err)
{
    struct safetensors file = {0};
    char *job = job_text(&model->job);
    safetensors_set_text(&file, "format", format_name);
    safetensors_set_text(&file, "version", format_version);
    safetensors_set_text(&file, "features", FEATURES_VERSION);
    safetensors_set_text(&file, "job", job);
    write_names(model, &file);
    weights_to_file(model->weights, &file);
    struct scaling_tensor list[SCALING_TENSORS];
    list_scaling(model, list);
    for (const struct scaling_tensor *t = list; t < list + SCALING_TENSORS; t++)
        safetensors_add(&file, t->name, t->shape, (const float *)((const char *)model + t->offset));
    bool ok = safetensors_write(&file, path, err);
    safetensors_release(&file);
    free(job);
    return ok;
}
