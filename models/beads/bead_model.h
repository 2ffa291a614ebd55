/* The results of trial beads as functions of their settings, in the names and units of their table.
 */
#pragma once

#include "models/beads/regressor.h"
#include "proto/units.h"

enum { MOST_BEAD_OUTPUTS = 16 };

#define BEAD_MODEL_FORMAT "meltwin-beads"

struct bead_model {
    int setting_count, output_count;
    char setting_names[MOST_BEAD_SETTINGS][PLAIN_NAME_SIZE],
        output_names[MOST_BEAD_OUTPUTS][PLAIN_NAME_SIZE];
    char kinds[MOST_BEAD_OUTPUTS][PLAIN_NAME_SIZE];
    struct range tried[MOST_BEAD_SETTINGS];
    struct regressor regressors[MOST_BEAD_OUTPUTS];
    const struct kernels *kernels;
};

struct bead_model *bead_model_create(void);
void bead_model_destroy(struct bead_model *model);

/* NULL on failure. */
struct bead_model *bead_model_from_file(const struct safetensors *file, struct error *err);
struct bead_model *bead_model_load(const char *path, struct error *err);
bool bead_model_save(const struct bead_model *model, const char *path, struct error *err);

static inline double bead_predict(const struct bead_model *model, int output,
                                  const double *settings)
{
    return regressor_predict(&model->regressors[output], model->kernels, settings);
}

bool bead_settings_were_tried(const struct bead_model *model, const double *settings);

/* Whether two columns have the same name, whatever their letter case and punctuation. */
bool bead_names_match(const char *a, const char *b);

/* -1 if there is none. */
int bead_name_find(const char *name, const char names[][PLAIN_NAME_SIZE], int count);
