#include "daemon/twin.h"

#include <string.h>

#include "models/surrogate/observer.h"
#include "proto/base/memory.h"
#include "proto/base/text.h"
#include "proto/files/run.h"

/* A corner or a noisy position can put a feature out of range for a moment. */
enum { TICKS_TO_BE_OUT_OF_RANGE = 5 };

/* Of a setting's own value, and of the span of any other feature. */
static const double range_tolerance = 0.03;

/* How far the coarse field's peak can be off, as a share of its rise over the ambient. */
static const double cooling_error = 0.3, resting_error = 0.04;

/* A laser that is dark for longer than this is off, and not between pulses. */
static const double longest_pulse_gap_s = 0.15;

/* A part this much over its surroundings deepens a pool by about 3 %. */
static const double lukewarm_c = 40;

struct twin {
    const struct model *model;
    struct job job;
    struct observer observer;
    float *state;
    int ticks_out_of_range;
    double power_scale;
    struct range trained_power_w;
    struct missed missed;
};

static size_t state_bytes(const struct twin *twin)
{
    return twin->model->network ? network_state_floats(twin->model->network) * sizeof *twin->state
                                : 0;
}

struct twin *twin_create(const struct model *model, const struct job *job)
{
    struct twin *twin = allocate(1, sizeof *twin);
    twin->model = model;
    twin->job = *job;
    twin->power_scale = 1;
    twin->trained_power_w = model_setting_range(model, POWER_W);
    twin->observer = observer_of(&twin->job, model_uses_field(model));
    twin->state = allocate_floats(state_bytes(twin) / sizeof *twin->state);
    return twin;
}

void twin_destroy(struct twin *twin)
{
    if (!twin)
        return;
    observer_release(&twin->observer);
    free(twin->state);
    free(twin);
}

void twin_copy(struct twin *to, const struct twin *from)
{
    observer_copy(&to->observer, &from->observer);
    memcpy(to->state, from->state, state_bytes(from));
    to->ticks_out_of_range = from->ticks_out_of_range;
    to->power_scale = from->power_scale;
    to->missed = from->missed;
}

struct twin *twin_duplicate(const struct twin *twin)
{
    if (!twin)
        return NULL;
    struct twin *copy = twin_create(twin->model, &twin->job);
    twin_copy(copy, twin);
    return copy;
}

void twin_archive(struct twin *twin, struct archive *archive)
{
    observer_archive(&twin->observer, archive);
    if (twin->model->network)
        network_archive(twin->model->network, twin->state, archive);
    archive_int(archive, &twin->ticks_out_of_range, 0, TICKS_PER_S);
    archive_double(archive, &twin->power_scale);
    archive_require(archive, twin->power_scale > 0.1 && twin->power_scale < 10);
    missed_archive(&twin->missed, archive);
}

void twin_scale_power(struct twin *twin, double scale)
{
    twin->power_scale = scale;
}

static bool setting_is_known(struct range trained, double value)
{
    return value >= trained.low * (1 - range_tolerance) &&
           value <= trained.high * (1 + range_tolerance);
}

static bool features_are_known(const struct model *model, const float *features)
{
    for (int i = 0; i < model->input_count; i++) {
        struct range trained = {model->input_low[i], model->input_high[i]};
        double value = features[model->inputs[i]];
        double margin = range_tolerance * (trained.high - trained.low) + 1e-4;
        bool is_setting =
            model->inputs[i] == FEATURE_POWER_W || model->inputs[i] == FEATURE_SPEED_MM_S;
        /* A beam that stands still is judged by the heat that it builds up. */
        if (is_setting
                ? value > 0 && !setting_is_known(trained, value)
                : !range_holds((struct range){trained.low - margin, trained.high + margin}, value))
            return false;
    }
    return true;
}

/* No training build has its beam inside the substrate. */
static bool is_buried(const struct observer *observer, const struct tick *tick)
{
    return observer->field && field_buries(observer->field, tick->stroke.to.z);
}

static enum quality quality_of(const struct twin *twin, const struct tick *tick)
{
    double power_w = tick->end.input[POWER_W];
    if (power_w > 0 && (twin->ticks_out_of_range >= TICKS_TO_BE_OUT_OF_RANGE ||
                        !setting_is_known(twin->trained_power_w, power_w)))
        return QUALITY_OUT_OF_RANGE;
    return QUALITY_GOOD;
}

/* A network that learned from lit ticks alone would keep a pool for ever. */
static void hold_to_cooling_field(const struct twin *twin, const struct observation *seen,
                                  double *output)
{
    if (!twin->observer.field || seen->features[FEATURE_DARK_S] <= longest_pulse_gap_s)
        return;
    const float *field = &seen->features[FEATURE_FIELD_OUTPUTS];
    double slack_c = cooling_error * fabs(field[PEAK_TEMP_C] - twin->job.surroundings.temp_c);
    bool has_frozen = field[PEAK_TEMP_C] + slack_c < twin->job.material.melt_c;
    if (!isnan(output[PEAK_TEMP_C]))
        output[PEAK_TEMP_C] =
            clamp(output[PEAK_TEMP_C], field[PEAK_TEMP_C] - slack_c, field[PEAK_TEMP_C] + slack_c);
    for (int i = LENGTH_MM; has_frozen && i < POOL_OUTPUTS; i++)
        output[i] = isnan(output[i]) ? NAN : 0;
}

static void step_once(struct twin *twin, const struct observation *seen, double *output,
                      double *half_width)
{
    if (seen->tick.stroke.power_w > 0) {
        bool is_known = features_are_known(twin->model, seen->features) &&
                        !is_buried(&twin->observer, &seen->tick);
        twin->ticks_out_of_range =
            is_known ? 0 : (int)lesser(twin->ticks_out_of_range + 1, TICKS_PER_S);
    } else if (seen->features[FEATURE_DARK_S] > longest_pulse_gap_s) {
        twin->ticks_out_of_range = 0;
    }
    if (!seen->is_resting) {
        model_step(twin->model, twin->state, seen->features, output, half_width);
        hold_to_cooling_field(twin, seen, output);
        return;
    }
    memset(twin->state, 0, state_bytes(twin));
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        output[i] = i < POOL_OUTPUTS && model_predicts(twin->model, i)
                        ? seen->features[FEATURE_FIELD_OUTPUTS + i]
                        : NAN;
        half_width[i] = 0;
    }
    half_width[PEAK_TEMP_C] =
        resting_error * fabs(output[PEAK_TEMP_C] - twin->job.surroundings.temp_c);
}

/* Nothing is colder than the surroundings, no size is negative, and solid metal has no pool. */
static void make_physical(const struct twin *twin, const double *half_width, bool field_has_pool,
                          struct prediction *prediction)
{
    double *output = prediction->row.output;
    double coldest_c = fmin(twin->job.surroundings.temp_c, twin->job.substrate.preheat_c);
    double melt_c = twin->job.material.melt_c;
    /* A pool that is freezing sits at the melting point, where a degree of error would hide it. */
    if (field_has_pool && output[PEAK_TEMP_C] < melt_c)
        output[PEAK_TEMP_C] = melt_c;
    bool is_solid = output[PEAK_TEMP_C] < melt_c;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        double least = i == PEAK_TEMP_C ? coldest_c : 0;
        double low = output[i] - half_width[i];
        double high = output[i] + half_width[i];
        if (output[i] < least || (is_solid && i != PEAK_TEMP_C && output[i] > 0))
            output[i] = least;
        int decimals = output_quantities[i].decimals;
        prediction->interval[i] = (struct range){
            round_to_decimals(low < least || low > output[i] ? least : low, decimals),
            round_to_decimals(high < output[i] ? output[i] : high, decimals)};
    }
}

enum twin_result twin_step(struct twin *twin, const struct sample *sample,
                           struct prediction *prediction, struct error *err)
{
    struct sample scaled = *sample;
    scaled.input[POWER_W] =
        lesser(sample->input[POWER_W] * twin->power_scale, input_quantities[POWER_W].possible.high);
    const struct wire_model *wire = twin->model->wire.beads ? &twin->model->wire : NULL;
    bool has_begun = twin->observer.now.ticker.started;
    if (!sample_check(sample, err) || (wire && !wire_model_check(wire, sample, err)) ||
        !observer_feed(&twin->observer, &scaled, err))
        return TWIN_REFUSED;
    if (!wire)
        missed_follow(&twin->missed, has_begun ? &twin->observer.now.ticker.before : NULL,
                      &twin->observer.now.ticker.after, &twin->job);
    struct observation seen = {0};
    double half_width[OUTPUT_COUNT];
    bool has_ticked = false;
    bool has_guessed = false;
    while (observer_next(&twin->observer, &seen)) {
        if (!wire)
            step_once(twin, &seen, prediction->row.output, half_width);
        has_ticked = true;
        has_guessed |= seen.tick.guessed;
    }
    if (!has_ticked)
        return TWIN_WAITING;
    prediction->row.sample = seen.tick.end;
    if (wire) {
        wire_model_predict(wire, prediction);
    } else {
        bool field_has_pool =
            seen.features[FEATURE_FIELD_OUTPUTS + DEPTH_MM] > twin->job.beam.half_width_mm;
        make_physical(twin, half_width, field_has_pool, prediction);
        prediction->quality = quality_of(twin, &seen.tick);
    }
    prediction->quality = has_guessed ? QUALITY_GAP : prediction->quality;
    prediction->quality = missed_matters(&twin->missed) ? QUALITY_DOUBTFUL : prediction->quality;
    prediction->is_settled = seen.is_settled;
    prediction->row.sample.input[POWER_W] /= twin->power_scale;
    row_round(&prediction->row);
    return TWIN_PREDICTED;
}

struct missed *twin_missed(struct twin *twin)
{
    return twin->model->wire.beads ? NULL : &twin->missed;
}

bool twin_has_guessed(const struct twin *twin)
{
    return twin->observer.now.ticker.is_gap;
}

struct vec3 twin_place(const struct twin *twin)
{
    return sample_position(&twin->observer.now.ticker.after);
}

double twin_cool_s(struct twin *twin)
{
    struct field *field = twin->observer.field;
    double longest_s = heat_lasts_s(INFINITY);
    if (!field)
        return longest_s;
    double cold_c = fmax(twin->job.surroundings.temp_c, twin->job.substrate.preheat_c);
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
