#include "twin/sensors/monitor.h"

#include <limits.h>

/* Changes of absorbed power are logarithms. A smaller step is alerted sooner, and so are more of
 * the twin's own errors. */
static const double step_limit = 0.03;

/* What passes for agreement, which is about 5 % of the depth, and how long it is averaged for. A
 * wider one clears a doubt sooner, with more error left. */
static const double agreement_limit = 0.03, agreement_memory_s = 0.5;

/* What a reading outside its range must imply, to contradict the twin. With less, a pool near the
 * end of the range would disarm the machine. */
static const double outside_limit = 0.05;

/* Longer hides more noise, and shows a step later. */
static const double smoothing_s = 0.1;

/* While the first calibration spreads in the field, only a step of twice the size is alerted. */
static const double first_guess_lasts_s = 2;

/* Readings within this time share the model's error. Shorter calibrates sooner, on that error. */
static const double model_error_lasts_s = 1;

/* Of an undeclared sensor. Longer suits slower ones, and is blind for longer after each change. */
static const double longest_unknown_delay_s = 0.1;

/* Shorter finds a dead sensor sooner, and blames a slow or briefly blinded one. */
static const double stuck_after_s = 1.2, lost_after_s = 1.5;

/* After a reading outside its range. Shorter learns from a sensor that is still on its way back. */
static const double recovers_in_s = 0.3;

/* Most faults take power away. A brief rise is likelier to be a hot spot that the twin missed. */
static const struct delays fall_delays = {.on_s = 0.1, .off_s = 2};
static const struct delays rise_delays = {.on_s = 0.5, .off_s = 2};
static const struct delays drift_delays = {.on_s = 5, .off_s = 10};

void monitor_read(struct monitor *monitor, double t_s, double reading)
{
    /* A value that repeats exactly is held or clipped, and says nothing new. */
    if (monitor->has_reading && reading != monitor->reading) {
        monitor->is_fresh = true;
        monitor->unchanged_s = 0;
    }
    monitor->has_reading = true;
    monitor->reading = reading;
    monitor->reading_t_s = t_s;
}

static bool is_valid(const struct monitor *monitor, const struct sensor_declaration *declaration)
{
    return !sensor_is_declared(declaration) || (monitor->reading > declaration->valid.low &&
                                                monitor->reading < declaration->valid.high);
}

static void judge_health(struct monitor *monitor, int output, bool is_settled,
                         const struct sensor_declaration *declaration, struct alarms *alarms)
{
    const char *name = reading_quantities[output].name;
    bool is_in_range = is_valid(monitor, declaration);
    double elapsed_s = is_settled ? alarms->elapsed_s : 0;
    monitor->invalid_s = is_in_range ? 0 : monitor->invalid_s + elapsed_s;
    monitor->valid_s = is_in_range ? monitor->valid_s + alarms->elapsed_s : 0;
    /* Slow telemetry gets a few samples to show a change in. */
    monitor->unchanged_s += monitor->is_fresh ? 0 : lesser(elapsed_s, stuck_after_s / 3);

    if (!monitor->has_reading && monitor->unchanged_s > lost_after_s)
        alarms_raise(alarms, ALARM_SENSOR + output,
                     "%s is declared, but has not come in %.1f lit seconds", name,
                     monitor->unchanged_s);
    else if (!monitor->has_reading)
        return;
    else if (monitor->invalid_s > lost_after_s)
        alarms_raise(alarms, ALARM_SENSOR + output, "%s is %g, outside its valid range of %g to %g",
                     name, monitor->reading, declaration->valid.low, declaration->valid.high);
    else if (monitor->unchanged_s > stuck_after_s)
        alarms_raise(alarms, ALARM_SENSOR + output, "%s has %s %g for %.1f lit seconds", name,
                     alarms->t_s - monitor->reading_t_s > stuck_after_s ? "not come since it was"
                                                                        : "been stuck at",
                     monitor->reading, monitor->unchanged_s);
    else if (is_settled && monitor->is_fresh && is_in_range)
        alarms_judge(alarms, ALARM_SENSOR + output, VERDICT_FINE, (struct delays){.off_s = 1},
                     "fine");
}

/* How far the prediction moved while a reading of unknown delay was on its way. */
static double delay_doubt(const struct monitor *monitor, struct expectation middle)
{
    double doubt = 0;
    for (int side = -1; side <= 1; side += 2) {
        struct expectation end = history_at(
            &monitor->history, monitor->reading_t_s - (1 + side) * longest_unknown_delay_s / 2);
        doubt = greater(doubt, end.is_settled ? fabs(end.value - middle.value) : INFINITY);
    }
    return doubt;
}

static void judge_step(struct monitor *monitor, int output, struct expectation then, double doubt,
                       double surprise, struct alarms *alarms)
{
    double share = 1 - exp(-monitor->unused_s / smoothing_s);
    if (monitor->noise_samples++ > 0) {
        double weight = 1.0 / lesser(monitor->noise_samples - 1, 200);
        monitor->noise_variance +=
            weight * (square(surprise - monitor->last_surprise) / 2 - monitor->noise_variance);
    }
    monitor->last_surprise = surprise;
    monitor->surprise += share * (surprise - monitor->surprise);
    monitor->deviation += share * (then.deviation - monitor->deviation);

    double noise = sqrt(monitor->noise_variance * share / (2 - share));
    double least_step = monitor->lit_s < first_guess_lasts_s ? 2 * step_limit : step_limit;
    double limit = sqrt(square(least_step * then.sensitivity) + square(4.5 * noise) +
                        square(3.5 * monitor->deviation) + square(doubt));
    enum verdict verdict = verdict_on(fabs(monitor->surprise), 0.6 * limit, limit);
    if (monitor->noise_samples < 10 ||
        (verdict == VERDICT_UNDECIDED && !alarm_stands(alarms, ALARM_STEP + output)))
        verdict = VERDICT_FINE;
    double elapsed_s = alarms->elapsed_s;
    alarms->elapsed_s = monitor->unused_s;
    alarms_judge(alarms, ALARM_STEP + output, verdict,
                 monitor->surprise < 0 ? fall_delays : rise_delays,
                 "%s has stepped %.3g %s what the twin expects, as it would if the power that "
                 "reaches the part had %s",
                 reading_quantities[output].name, fabs(surprise), surprise < 0 ? "below" : "above",
                 surprise < 0 ? "fallen" : "risen");
    alarms->elapsed_s = elapsed_s;
    if (fabs(monitor->surprise) < 0.6 * limit && !alarm_stands(alarms, ALARM_STEP + output))
        monitor->disagreed_s = 0;
}

/* The error is taken as the change of power that would explain it. */
static void judge_agreement(struct monitor *monitor, double error, struct expectation then)
{
    double log_error = clamp(error / greater(fabs(then.sensitivity), 1e-9), -1, 1);
    monitor->mean_log_error +=
        (log_error - monitor->mean_log_error) * (1 - exp(-monitor->unused_s / agreement_memory_s));
    monitor->agreed_s =
        fabs(monitor->mean_log_error) < agreement_limit ? monitor->agreed_s + monitor->unused_s : 0;
}

static void compare(struct monitor *monitor, int output, const struct scrutiny *scrutiny,
                    struct alarms *alarms)
{
    const struct sensor_declaration *declaration = scrutiny->declaration;
    bool is_declared = sensor_is_declared(declaration);
    double delay_s = is_declared ? declaration->delay_s : longest_unknown_delay_s / 2;
    struct expectation then = history_at(&monitor->history, monitor->reading_t_s - delay_s);
    double doubt = is_declared ? 0 : delay_doubt(monitor, then);
    if (!then.is_settled || isinf(doubt))
        return;
    double reading = is_declared ? (monitor->reading - declaration->offset) / declaration->gain
                                 : monitor->reading;
    if (scrutiny->has_missed_history) {
        if (is_declared)
            judge_agreement(monitor, reading - then.value - scrutiny->log_scale * then.sensitivity,
                            then);
        return;
    }
    if (!monitor->has_bias)
        monitor->bias = bias_begin(then.value, is_declared);
    monitor->has_bias = true;

    struct operating_point at = {then.value, then.sensitivity};
    struct estimate expected = bias_expected(&monitor->bias, at);
    bool is_unsure = expected.variance > square(1.5 * step_limit * then.sensitivity);
    double surprise = reading - then.value - expected.value;
    if (!is_unsure || monitor->noise_samples > 0)
        judge_step(monitor, output, then, sqrt(square(doubt) + 6 * expected.variance), surprise,
                   alarms);

    /* While a step is being confirmed, it must not be learned away. */
    if (scrutiny->is_suspect || alarms->all[ALARM_STEP + output].contrary_s > 0)
        return;
    double variance = monitor->noise_variance + square(doubt) +
                      square(then.deviation) * greater(1, model_error_lasts_s / monitor->unused_s);
    if (monitor->lit_s > BASELINE_S)
        bias_let_drift(&monitor->bias, monitor->unused_s);
    bias_loosen_power(&monitor->bias, scrutiny->unsoaked, monitor->unused_s);
    bias_learn(&monitor->bias, at, (struct estimate){reading - then.value, variance});
}

/* A reading at an end of its range still says that the truth lies beyond that end. */
static bool contradicts_from_outside(const struct monitor *monitor, struct expectation now,
                                     const struct scrutiny *scrutiny)
{
    const struct sensor_declaration *sensor = scrutiny->declaration;
    double expected =
        sensor->gain * (now.value + scrutiny->log_scale * now.sensitivity) + sensor->offset;
    double margin = sensor->gain * (outside_limit * fabs(now.sensitivity) + 3 * now.deviation);
    return monitor->has_reading &&
           ((monitor->reading <= sensor->valid.low && expected > sensor->valid.low + margin) ||
            (monitor->reading >= sensor->valid.high && expected < sensor->valid.high - margin));
}

static void time_disagreement(struct monitor *monitor, int output, struct expectation now,
                              const struct scrutiny *scrutiny, const struct alarms *alarms)
{
    const struct alarm *step = &alarms->all[ALARM_STEP + output];
    bool is_outside = contradicts_from_outside(monitor, now, scrutiny);
    if (now.is_settled && (is_outside || (step->stands && step->contrary_s == 0)))
        monitor->disagreed_s += lesser(alarms->elapsed_s, stuck_after_s / 3);
    else if (now.is_settled && monitor->disagreed_s < DISAGREES_AFTER_S && !step->stands)
        monitor->disagreed_s = 0;
    if (!scrutiny->has_missed_history)
        monitor->agreed_s = monitor->mean_log_error = 0;
}

void monitor_judge(struct monitor *monitor, int output, struct expectation now,
                   const struct scrutiny *scrutiny, struct alarms *alarms)
{
    const struct sensor_declaration *declaration = scrutiny->declaration;
    history_add(&monitor->history, now);
    judge_health(monitor, output, now.is_settled, declaration, alarms);
    monitor->lit_s += now.is_settled && !scrutiny->has_missed_history ? alarms->elapsed_s : 0;
    monitor->unused_s = lesser(monitor->unused_s + alarms->elapsed_s, model_error_lasts_s);
    /* Just inside its range, a noisy sensor shows only its lower readings. */
    if (monitor->is_fresh && monitor->valid_s > recovers_in_s && monitor->unused_s > 0)
        compare(monitor, output, scrutiny, alarms);
    time_disagreement(monitor, output, now, scrutiny, alarms);
    if (monitor->is_fresh || !now.is_settled)
        monitor->unused_s = 0;
    monitor->is_fresh = false;

    /* A declared sensor's drift is the calibration's, which has its own alarm. */
    double drift = sensor_is_declared(declaration) ? 0 : monitor->bias.term[BIAS_DRIFT];
    alarms_judge(
        alarms, ALARM_DRIFT + output, verdict_on(fabs(drift), 0.7 * DRIFT_LIMIT, DRIFT_LIMIT),
        drift_delays,
        "%s has drifted from its baseline, as it would if %.0f %% %s power reached the part",
        reading_quantities[output].name, 100 * fabs(expm1(drift)), drift < 0 ? "less" : "more");
}

void monitor_archive(struct monitor *monitor, struct archive *archive)
{
    struct monitor *m = monitor;
    archive_bool(archive, &m->has_reading);
    archive_double(archive, &m->unchanged_s);
    if (!m->has_reading)
        return;
    archive_bool(archive, &m->has_bias);
    archive_bool(archive, &m->is_fresh);
    archive_int(archive, &m->noise_samples, 0, INT_MAX - 1);
    ARCHIVE_EACH(archive, &m->reading, &m->reading_t_s, &m->invalid_s, &m->valid_s, &m->lit_s,
                 &m->unused_s, &m->surprise, &m->last_surprise, &m->noise_variance, &m->deviation,
                 &m->bias.first_prediction, &m->disagreed_s, &m->agreed_s, &m->mean_log_error);
    archive_doubles(archive, m->bias.term, BIAS_TERMS);
    for (int i = 0; i < BIAS_TERMS; i++)
        archive_doubles(archive, m->bias.covariance[i], BIAS_TERMS);
    archive_bytes(archive, &m->history.count, sizeof m->history.count);
    for (struct expectation *e = m->history.ring; e < m->history.ring + HISTORY_LENGTH; e++) {
        ARCHIVE_EACH(archive, &e->t_s, &e->value, &e->sensitivity, &e->deviation);
        archive_bool(archive, &e->is_settled);
    }
}
