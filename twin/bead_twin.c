/* A regression on trial beads. It knows only the present settings. */
#include "twin/kind.h"

static bool check(const struct model *model, const struct sample *sample, struct error *err)
{
    return wire_model_check(&model->wire, sample, err);
}

static void predict(const struct twin_core *twin, const struct observation *seen,
                    struct prediction *prediction)
{
    wire_model_predict(&twin->model->wire, prediction);
}

const struct twin_kind bead_twin = {.check = check, .predict = predict};
