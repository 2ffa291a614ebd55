#include "twin/alerts/limits.h"

static const struct delays limit_delays = {.on_s = 0.3, .off_s = 1};

struct range band_of(const struct machine_settings *settings, int output)
{
    double target = settings->target[output];
    double tolerance = traits_of(output)->band_share;
    if (!isnan(settings->band[output].low))
        return settings->band[output];
    return (struct range){target * (1 - tolerance), target * (1 + tolerance)};
}

struct range standing_limits(const struct machine_settings *settings, const struct job *job,
                             int output)
{
    double overheated_mm = settings->overheated_depth_mm;
    if (output == DEPTH_MM)
        return (struct range){greater(job->deposit.layer_mm, 0.01 * job->beam.depth_mm),
                              isnan(overheated_mm) ? 3 * job->deposit.width_mm : overheated_mm};
    return output == PEAK_TEMP_C ? (struct range){job->material.melt_c, job->material.boiling_c}
                                 : (struct range){NAN, NAN};
}

struct limit {
    int alarm, output;
    double value;
    bool is_upper;
    const char *meaning;
};

static void judge(struct alarms *alarms, const struct prediction *prediction, struct limit limit)
{
    double value = prediction->row.output[limit.output];
    double excess = limit.is_upper ? value - limit.value : limit.value - value;
    if (isnan(excess)) {
        if (alarm_stands(alarms, limit.alarm))
            alarms_clear(alarms, limit.alarm);
        return;
    }
    enum verdict verdict =
        prediction->is_settled
            ? verdict_on(excess, -traits_of(limit.output)->deadband_share * limit.value, 0)
            : VERDICT_UNDECIDED;
    int decimals = traits_of(limit.output)->shown_decimals;
    alarms_judge(alarms, limit.alarm, verdict, limit_delays,
                 "%s is %.*f, which is %.*f %s %s of %.*f", output_quantities[limit.output].name,
                 decimals, value, decimals, excess, limit.is_upper ? "above" : "below",
                 limit.meaning, decimals, limit.value);
}

void limits_judge(struct alarms *alarms, const struct prediction *prediction,
                  const struct machine_settings *settings, const struct job *job)
{
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        struct range band = band_of(settings, i);
        judge(alarms, prediction,
              (struct limit){ALARM_LOW + i, i, band.low, false, "its lower limit"});
        judge(alarms, prediction,
              (struct limit){ALARM_HIGH + i, i, band.high, true, "its upper limit"});
    }
    struct range depth_mm = standing_limits(settings, job, DEPTH_MM);
    judge(
        alarms, prediction,
        (struct limit){ALARM_LACK_OF_FUSION, DEPTH_MM, depth_mm.low, false, "the layer's height"});
    judge(
        alarms, prediction,
        (struct limit){ALARM_OVERHEATING, DEPTH_MM, depth_mm.high, true, "the overheating limit"});
    judge(alarms, prediction,
          (struct limit){ALARM_VAPORISATION, PEAK_TEMP_C, job->material.boiling_c, true,
                         "the boiling point"});

    const double *input = prediction->row.sample.input;
    enum verdict verdict =
        prediction->quality == QUALITY_OUT_OF_RANGE ? VERDICT_FAULTY : VERDICT_FINE;
    alarms_judge(alarms, ALARM_OUT_OF_RANGE, input[POWER_W] > 0 ? verdict : VERDICT_UNDECIDED,
                 limit_delays,
                 "%g W at %.3g mm/s on this part is outside what the model was trained on, so the "
                 "predictions cannot be trusted",
                 input[POWER_W], input[SPEED_MM_S]);
}
