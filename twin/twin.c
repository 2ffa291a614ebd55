#include "twin/twin.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"
#include "twin/kind.h"

static const struct twin_kind *const kinds[MODEL_KINDS] = {
    [MODEL_NETWORK] = &network_twin,
    [MODEL_BEADS] = &bead_twin,
    [MODEL_FIELD] = &field_twin,
};

/* A part this much over its surroundings is taken as cold. */
static const double lukewarm_c = 40;

struct twin {
    const struct twin_kind *kind;
    struct twin_core core;
    size_t state_bytes;
    double power_scale;
    struct missed missed;
};

struct twin *twin_create(const struct model *model, const struct job *job)
{
    struct twin *twin = allocate(1, sizeof *twin);
    struct twin_core *core = &twin->core;
    twin->kind = kinds[model->kind];
    twin->state_bytes = twin->kind->state_bytes ? twin->kind->state_bytes(model) : 0;
    twin->power_scale = 1;
    core->model = model;
    core->job = *job;
    core->observer = observer_of(&core->job, model_field_use(model));
    core->trained_power_w = model_setting_range(model, POWER_W);
    core->state = allocate_floats(twin->state_bytes / sizeof(float));
    return twin;
}

void twin_destroy(struct twin *twin)
{
    if (!twin)
        return;
    observer_release(&twin->core.observer);
    free(twin->core.state);
    free(twin);
}

void twin_copy(struct twin *to, const struct twin *from)
{
    assert(to->core.model == from->core.model);
    observer_copy(&to->core.observer, &from->core.observer);
    memcpy(to->core.state, from->core.state, from->state_bytes);
    to->power_scale = from->power_scale;
    to->missed = from->missed;
}

struct twin *twin_duplicate(const struct twin *twin)
{
    if (!twin)
        return NULL;
    struct twin *copy = twin_create(twin->core.model, &twin->core.job);
    twin_copy(copy, twin);
    return copy;
}

void twin_archive(struct twin *twin, struct archive *archive)
{
    observer_archive(&twin->core.observer, archive);
    if (twin->kind->archive)
        twin->kind->archive(&twin->core, archive);
    archive_double(archive, &twin->power_scale);
    archive_require(archive, twin->power_scale > 0.1 && twin->power_scale < 10);
    missed_archive(&twin->missed, archive);
}

void twin_scale_power(struct twin *twin, double scale)
{
    twin->power_scale = scale;
}

static bool feed(struct twin *twin, const struct sample *sample, struct error *err)
{
    struct twin_core *core = &twin->core;
    const struct ticker *ticker = &core->observer.now.ticker;
    bool has_begun = ticker->started;
    struct sample scaled = *sample;
    scaled.input[POWER_W] =
        lesser(sample->input[POWER_W] * twin->power_scale, input_quantities[POWER_W].possible.high);
    if (!sample_check(sample, err) ||
        (twin->kind->check && !twin->kind->check(core->model, sample, err)) ||
        !observer_feed(&core->observer, &scaled, err))
        return false;
    if (twin->kind->keeps_history)
        missed_follow(&twin->missed, has_begun ? &ticker->before : NULL, &ticker->after,
                      &core->job);
    return true;
}

enum twin_result twin_step(struct twin *twin, const struct sample *sample,
                           struct prediction *prediction, struct error *err)
{
    if (!feed(twin, sample, err))
        return TWIN_REFUSED;
    struct observation seen = {0};
    bool has_ticked = false;
    bool has_guessed = false;
    while (observer_next(&twin->core.observer, &seen)) {
        if (twin->kind->tick)
            twin->kind->tick(&twin->core, &seen);
        has_ticked = true;
        has_guessed |= seen.tick.guessed;
    }
    if (!has_ticked)
        return TWIN_WAITING;
    prediction->row.sample = seen.tick.end;
    twin->kind->predict(&twin->core, &seen, prediction);
    prediction->quality = has_guessed ? QUALITY_GAP : prediction->quality;
    prediction->quality = missed_matters(&twin->missed) ? QUALITY_DOUBTFUL : prediction->quality;
    prediction->is_settled = seen.is_settled;
    prediction->row.sample.input[POWER_W] /= twin->power_scale;
    row_round(&prediction->row);
    return TWIN_PREDICTED;
}

struct missed *twin_missed(struct twin *twin)
{
    return twin->kind->keeps_history ? &twin->missed : NULL;
}

bool twin_has_guessed(const struct twin *twin)
{
    return twin->core.observer.now.ticker.is_gap;
}

struct vec3 twin_place(const struct twin *twin)
{
    return sample_position(&twin->core.observer.now.ticker.after);
}

double twin_cool_s(struct twin *twin)
{
    struct field *field = twin->core.observer.field;
    double longest_s = heat_lasts_s(INFINITY);
    if (!field)
        return longest_s;
    double cold_c = fmax(twin->core.job.surroundings.temp_c, twin->core.job.substrate.preheat_c);
    double outputs[POOL_OUTPUTS];
    double cooled_s = 0;
    for (field_outputs(field, outputs);
         outputs[PEAK_TEMP_C] > cold_c + lukewarm_c && cooled_s < longest_s;
         field_outputs(field, outputs)) {
        double step_s = 1 + cooled_s / 4;
        field_advance(field, &(struct stroke){.duration_s = step_s});
        cooled_s += step_s;
    }
    return cooled_s;
}
