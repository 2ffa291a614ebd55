/* A recurrent network, which corrects the coarse field if it was trained with one. */
#include <string.h>

#include "base/text.h"
#include "twin/kind.h"

/* A corner or a noisy position can put a feature out of range for a moment. */
enum { TICKS_TO_BE_OUT_OF_RANGE = 5 };

/* Of a setting's own value, and of the span of any other feature. */
static const double range_tolerance = 0.03;

/* How far the coarse field's peak can be off, as a share of its rise over the ambient. */
static const double cooling_error = 0.3, resting_error = 0.04;

/* A laser that is dark for longer than this is off, and not between pulses. */
static const double longest_pulse_gap_s = 0.15;

struct state {
    int ticks_out_of_range;
    double output[OUTPUT_COUNT], half_width[OUTPUT_COUNT]; /* of the latest tick */
    _Alignas(64) float network[];
};

static size_t network_bytes(const struct model *model)
{
    return network_state_floats(model->network) * sizeof(float);
}

static size_t state_bytes(const struct model *model)
{
    return sizeof(struct state) + network_bytes(model);
}

static void archive(const struct twin_core *twin, struct archive *archive)
{
    struct state *state = twin->state;
    network_archive(twin->model->network, state->network, archive);
    archive_int(archive, &state->ticks_out_of_range, 0, TICKS_PER_S);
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

static enum quality quality_of(const struct twin_core *twin, const struct tick *tick)
{
    const struct state *state = twin->state;
    double power_w = tick->end.input[POWER_W];
    if (power_w > 0 && (state->ticks_out_of_range >= TICKS_TO_BE_OUT_OF_RANGE ||
                        !setting_is_known(twin->trained_power_w, power_w)))
        return QUALITY_OUT_OF_RANGE;
    return QUALITY_GOOD;
}

/* A network that learned from lit ticks alone would keep a pool for ever. */
static void hold_to_cooling_field(const struct twin_core *twin, const struct observation *seen,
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
    for (int i = 0; has_frozen && i < OUTPUT_COUNT; i++)
        output[i] = output_is(i, KIND_POOL_SIZE) && !isnan(output[i]) ? 0 : output[i];
}

static void tick(const struct twin_core *twin, const struct observation *seen)
{
    struct state *state = twin->state;
    double *output = state->output;
    double *half_width = state->half_width;
    if (seen->tick.stroke.power_w > 0) {
        bool is_known = features_are_known(twin->model, seen->features) &&
                        !is_buried(&twin->observer, &seen->tick);
        state->ticks_out_of_range =
            is_known ? 0 : (int)lesser(state->ticks_out_of_range + 1, TICKS_PER_S);
    } else if (seen->features[FEATURE_DARK_S] > longest_pulse_gap_s) {
        state->ticks_out_of_range = 0;
    }
    if (!seen->is_resting) {
        model_step(twin->model, state->network, seen->features, output, half_width);
        hold_to_cooling_field(twin, seen, output);
        return;
    }
    memset(state->network, 0, network_bytes(twin->model));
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
static void make_physical(const struct twin_core *twin, const double *half_width,
                          bool field_has_pool, struct prediction *prediction)
{
    double *output = prediction->row.output;
    double coldest_c = fmin(twin->job.surroundings.temp_c, twin->job.substrate.preheat_c);
    double melt_c = twin->job.material.melt_c;
    /* A pool that is freezing sits at the melting point, where a degree of error would hide it. */
    if (field_has_pool && output[PEAK_TEMP_C] < melt_c)
        output[PEAK_TEMP_C] = melt_c;
    bool is_solid = output[PEAK_TEMP_C] < melt_c;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        double least = output_is(i, KIND_TEMPERATURE) ? coldest_c : 0;
        double low = output[i] - half_width[i];
        double high = output[i] + half_width[i];
        if (output[i] < least || (is_solid && output_is(i, KIND_POOL_SIZE) && output[i] > 0))
            output[i] = least;
        int decimals = output_quantities[i].decimals;
        prediction->interval[i] = (struct range){
            round_to_decimals(low < least || low > output[i] ? least : low, decimals),
            round_to_decimals(high < output[i] ? output[i] : high, decimals)};
    }
}

static void predict(const struct twin_core *twin, const struct observation *seen,
                    struct prediction *prediction)
{
    const struct state *state = twin->state;
    bool field_has_pool =
        seen->features[FEATURE_FIELD_OUTPUTS + DEPTH_MM] > twin->job.beam.half_width_mm;
    memcpy(prediction->row.output, state->output, sizeof state->output);
    make_physical(twin, state->half_width, field_has_pool, prediction);
    prediction->quality = quality_of(twin, &seen->tick);
}

const struct twin_kind network_twin = {true, state_bytes, archive, NULL, tick, predict};
