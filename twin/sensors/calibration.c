#include "twin/sensors/calibration.h"

const char *const calibration_state_names[] = {"none", "settling", "settled", "frozen"};

/* As logarithms. Real machines absorb from half to twice what a job guesses. */
static const double bound = 0.7, trusted_deviation = 0.025;

/* In lit seconds. A shorter wait would trust a twin that agrees by chance. */
static const double agrees_after_s = 3;

/* How soon the pool shows a change of power, and how soon the metal around it does. */
static const double response_s = 0.2, soak_s = 1.5;

/* A 90 % interval's half-width, in standard deviations. */
static const double interval_deviations = 1.645;

bool calibration_read(struct calibration *calibration, const struct sample *sample)
{
    bool has_reading = false;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        if (!isnan(sample->reading[i]))
            monitor_read(&calibration->monitors[i], sample->input[T_S],
                         clamp(sample->reading[i], -1e9, 1e9));
        has_reading |= calibration->monitors[i].has_reading;
    }
    return has_reading;
}

static struct expectation expectation_of(const struct calibration *calibration, int output,
                                         const struct prediction *prediction,
                                         const struct prediction *shadow)
{
    double value = prediction->row.output[output];
    double sensitivity = (shadow->row.output[output] - value) / log(SHADOW_SCALE);
    struct range interval = prediction->interval[output];
    double deviation = (interval.high - interval.low) / 2 / interval_deviations;
    return (struct expectation){
        .t_s = prediction->row.sample.input[T_S],
        .value = value - calibration->felt_log_scale * sensitivity,
        .sensitivity = sensitivity,
        .deviation =
            isnan(deviation) ? 0.02 * value + 1e-3 : greater(deviation, 0.002 * value + 1e-3),
        .is_settled = prediction->is_settled && (prediction->quality == QUALITY_GOOD ||
                                                 prediction->quality == QUALITY_DOUBTFUL),
    };
}

static bool sensor_alert_stands(const struct alarms *alarms)
{
    for (int id = ALARM_STEP; id < ALARM_SENSOR + OUTPUT_COUNT; id++)
        if (alarm_stands(alarms, id))
            return true;
    return false;
}

/* The declared sensors' estimates, each weighted by its precision. */
static struct estimate combined(const struct calibration *calibration,
                                const struct machine_settings *settings, double *lit_s)
{
    double precision = 0;
    double sum = 0;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        const struct monitor *monitor = &calibration->monitors[i];
        if (!monitor->has_bias || !sensor_is_declared(&settings->sensor[i]))
            continue;
        struct estimate estimate = bias_log_power(&monitor->bias);
        precision += 1 / (estimate.variance + 1e-12);
        sum += estimate.value / (estimate.variance + 1e-12);
        *lit_s = greater(*lit_s, monitor->lit_s);
    }
    return (struct estimate){precision > 0 ? sum / precision : 0, 1 / precision};
}

bool calibration_is_at_bound(const struct calibration *calibration)
{
    return fabs(calibration->log_scale) >= bound;
}

static void adopt(struct calibration *calibration, struct estimate estimate, double lit_s,
                  struct alarms *alarms)
{
    const double large = log(LARGE_CORRECTION);
    alarms_judge(
        alarms, ALARM_CALIBRATION_LIMIT,
        verdict_on(fabs(estimate.value) - 2 * sqrt(estimate.variance), 0.9 * bound, bound),
        (struct delays){.on_s = 0.2, .off_s = 5},
        "the sensors say that %.0f %% %s power is absorbed than the model has, which is past "
        "the limit of calibration; check the sensors, their declaration and the optics",
        100 * fabs(expm1(estimate.value)), estimate.value < 0 ? "less" : "more");
    alarms_judge(
        alarms, ALARM_CALIBRATION_LARGE, verdict_on(fabs(estimate.value), 0.8 * large, large),
        (struct delays){.on_s = 1, .off_s = 5},
        "the sensors say that %.0f %% %s power is absorbed than the job has; a sensor that "
        "reads %s would say the same, so check it",
        100 * fabs(expm1(estimate.value)), estimate.value < 0 ? "less" : "more",
        estimate.value < 0 ? "low" : "high");
    calibration->log_scale = clamp(estimate.value, -bound, bound);
    if (!calibration->has_settled)
        calibration->settled_log_scale = estimate.value;
    calibration->has_settled |= lit_s + SETTLING_TICKS * TICK_S >= BASELINE_S;
    calibration->state = calibration->has_settled ? CALIBRATION_SETTLED : CALIBRATION_SETTLING;

    if (calibration_is_at_bound(calibration))
        calibration->state = CALIBRATION_FROZEN;

    double drift = estimate.value - calibration->settled_log_scale;
    alarms_judge(alarms, ALARM_CALIBRATION_DRIFT,
                 verdict_on(fabs(drift), 0.7 * DRIFT_LIMIT, DRIFT_LIMIT),
                 (struct delays){.on_s = 5, .off_s = 10},
                 "%.0f %% %s power is absorbed than when the calibration settled",
                 100 * fabs(expm1(drift)), drift < 0 ? "less" : "more");
}

void calibration_update(struct calibration *calibration, const struct prediction *prediction,
                        const struct prediction *shadow, const struct machine_settings *settings,
                        struct alarms *alarms)
{
    calibration->felt_log_scale += (calibration->log_scale - calibration->felt_log_scale) *
                                   (1 - exp(-alarms->elapsed_s / response_s));
    calibration->soaked_log_scale +=
        (calibration->log_scale - calibration->soaked_log_scale) *
        (prediction->is_settled ? 1 - exp(-alarms->elapsed_s / soak_s) : 0);
    bool is_frozen = sensor_alert_stands(alarms) || prediction->quality == QUALITY_DOUBTFUL;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!isnan(prediction->row.output[i]) &&
            (calibration->monitors[i].has_reading || sensor_is_declared(&settings->sensor[i]))) {
            struct scrutiny scrutiny = {&settings->sensor[i], calibration->log_scale,
                                        calibration->log_scale - calibration->soaked_log_scale,
                                        .is_suspect = alarm_stands(alarms, ALARM_STEP + i) ||
                                                      alarm_stands(alarms, ALARM_SENSOR + i),
                                        .has_missed_history =
                                            prediction->quality == QUALITY_DOUBTFUL};
            monitor_judge(&calibration->monitors[i], i,
                          expectation_of(calibration, i, prediction, shadow), &scrutiny, alarms);
        }

    double lit_s = 0;
    struct estimate estimate = combined(calibration, settings, &lit_s);
    /* A large error need not be known well to be worth correcting. */
    bool has_begun = calibration->state != CALIBRATION_NONE ||
                     sqrt(estimate.variance) < greater(trusted_deviation, fabs(estimate.value) / 3);
    if (has_begun && !is_frozen)
        adopt(calibration, estimate, lit_s, alarms);
    else if (calibration->state != CALIBRATION_NONE)
        calibration->state = CALIBRATION_FROZEN;
}

const char *calibration_doubt(const struct calibration *calibration, const struct alarms *alarms)
{
    if (alarm_stands(alarms, ALARM_CALIBRATION_LIMIT))
        return "the sensors ask for more than calibration may give";
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (calibration->monitors[i].disagreed_s >= DISAGREES_AFTER_S)
            return "a sensor disagrees with them, in a way that calibration does not explain";
    return NULL;
}

bool calibration_vouches(const struct calibration *calibration)
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (calibration->monitors[i].agreed_s > agrees_after_s)
            return true;
    return false;
}

void calibration_forget(struct calibration *calibration, struct alarms *alarms)
{
    *calibration = (struct calibration){0};
    for (int id = ALARM_STEP; id < ALARM_SENSOR + OUTPUT_COUNT; id++)
        alarms_clear(alarms, id);
    for (int id = ALARM_CALIBRATION_DRIFT; id <= ALARM_CALIBRATION_LIMIT; id++)
        alarms_clear(alarms, id);
}

void calibration_archive(struct calibration *calibration, struct archive *archive)
{
    int state = (int)calibration->state;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        monitor_archive(&calibration->monitors[i], archive);
    archive_int(archive, &state, 0, CALIBRATION_FROZEN);
    calibration->state = state;
    ARCHIVE_EACH(archive, &calibration->log_scale, &calibration->felt_log_scale,
                 &calibration->soaked_log_scale, &calibration->settled_log_scale);
    archive_require(archive, fabs(calibration->log_scale) <= bound);
    archive_bool(archive, &calibration->has_settled);
}
