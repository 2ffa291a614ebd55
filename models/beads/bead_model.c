#include "models/beads/bead_model.h"

#include <string.h>

#include "base/memory.h"
#include "proto/files/disk.h"

enum { LARGEST_FILE_BYTES = 512 << 20 };

struct bead_model *bead_model_create(void)
{
    struct bead_model *model = allocate(1, sizeof *model);
    model->kernels = kernels_best();
    return model;
}

void bead_model_destroy(struct bead_model *model)
{
    for (int i = 0; model && i < MOST_BEAD_OUTPUTS; i++)
        regressor_release(&model->regressors[i]);
    free(model);
}

bool bead_settings_were_tried(const struct bead_model *model, const double *settings)
{
    for (int i = 0; i < model->setting_count; i++) {
        struct range tried = model->tried[i];
        double slack = 1e-4 * (tried.high - tried.low); /* for a value that came in another unit */
        if (!(settings[i] >= tried.low - slack && settings[i] <= tried.high + slack))
            return false;
    }
    return true;
}

bool bead_names_match(const char *a, const char *b)
{
    char plain_a[PLAIN_NAME_SIZE];
    char plain_b[PLAIN_NAME_SIZE];
    name_simplify(a, plain_a);
    name_simplify(b, plain_b);
    return *plain_a ? strcmp(plain_a, plain_b) == 0 : strcmp(a, b) == 0;
}

int bead_name_find(const char *name, const char names[][PLAIN_NAME_SIZE], int count)
{
    for (int i = 0; i < count; i++)
        if (bead_names_match(name, names[i]))
            return i;
    return -1;
}

static bool read_columns(const struct safetensors *file, struct bead_model *model,
                         struct error *err)
{
    const char *settings_text = safetensors_text(file, "settings");
    const char *outputs_text = safetensors_text(file, "outputs");
    json_t *settings = json_loads(settings_text ? settings_text : "", 0, NULL);
    json_t *outputs = json_loads(outputs_text ? outputs_text : "", 0, NULL);
    model->setting_count = (int)lesser((double)json_array_size(settings), MOST_BEAD_SETTINGS);
    model->output_count = (int)lesser((double)json_array_size(outputs), MOST_BEAD_OUTPUTS);
    bool ok = model->setting_count > 0 && model->output_count > 0;
    for (int i = 0; ok && i < model->setting_count; i++) {
        const char *name = NULL;
        struct range *tried = &model->tried[i];
        ok = json_unpack(json_array_get(settings, (size_t)i), "{ss sF sF}", "name", &name, "low",
                         &tried->low, "high", &tried->high) == 0 &&
             tried->low <= tried->high;
        snprintf(model->setting_names[i], PLAIN_NAME_SIZE, "%s", ok ? name : "");
    }
    for (int i = 0; ok && i < model->output_count; i++) {
        const char *name = NULL;
        const char *kind = NULL;
        ok = json_unpack(json_array_get(outputs, (size_t)i), "{ss ss}", "name", &name, "kind",
                         &kind) == 0;
        snprintf(model->output_names[i], PLAIN_NAME_SIZE, "%s", ok ? name : "");
        snprintf(model->kinds[i], PLAIN_NAME_SIZE, "%s", ok ? kind : "");
    }
    json_decref(settings);
    json_decref(outputs);
    return ok || refuse(err, "its metadata does not list its settings and outputs");
}

static const char *prefix_of(int output, char prefix[24])
{
    snprintf(prefix, 24, "output%d", output);
    return prefix;
}

struct bead_model *bead_model_from_file(const struct safetensors *file, struct error *err)
{
    struct bead_model *model = bead_model_create();
    char prefix[24];
    bool ok = safetensors_check_format(file, BEAD_MODEL_FORMAT, "1", err) &&
              read_columns(file, model, err);
    for (int i = 0; ok && i < model->output_count; i++)
        ok = regressor_from_file(&model->regressors[i], model->setting_count, prefix_of(i, prefix),
                                 file, err);
    if (ok)
        return model;
    bead_model_destroy(model);
    return NULL;
}

struct bead_model *bead_model_load(const char *path, struct error *err)
{
    size_t size = 0;
    char *bytes = disk_read(path, LARGEST_FILE_BYTES, &size, err);
    if (!bytes)
        return NULL;
    struct safetensors file;
    struct bead_model *model =
        safetensors_parse(bytes, size, &file, err) ? bead_model_from_file(&file, err) : NULL;
    if (!model)
        error_prefix(err, "%s", path);
    safetensors_release(&file);
    free(bytes);
    return model;
}

static void set_list(struct safetensors *file, const char *key, json_t *list)
{
    char *text = json_dumps(list, JSON_COMPACT | JSON_REAL_PRECISION(15));
    safetensors_set_text(file, key, text);
    free(text);
    json_decref(list);
}

bool bead_model_save(const struct bead_model *model, const char *path, struct error *err)
{
    struct safetensors file = {0};
    json_t *settings = json_array();
    json_t *outputs = json_array();
    char prefix[24];
    safetensors_set_text(&file, "format", BEAD_MODEL_FORMAT);
    safetensors_set_text(&file, "version", "1");
    for (int i = 0; i < model->setting_count; i++)
        json_array_append_new(settings,
                              json_pack("{ss sf sf}", "name", model->setting_names[i], "low",
                                        model->tried[i].low, "high", model->tried[i].high));
    for (int i = 0; i < model->output_count; i++) {
        json_array_append_new(
            outputs, json_pack("{ss ss}", "name", model->output_names[i], "kind", model->kinds[i]));
        regressor_to_file(&model->regressors[i], prefix_of(i, prefix), &file);
    }
    set_list(&file, "settings", settings);
    set_list(&file, "outputs", outputs);
    bool ok = safetensors_write(&file, path, err);
    safetensors_release(&file);
    return ok;
}
