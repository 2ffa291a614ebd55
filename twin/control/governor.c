#include "twin/control/governor.h"

#include "proto/setpoint.h"

static const double longest_bad_quality_s = 0.5;

/* Of the machine's time, from the state that a search began with. */
static const double oldest_armed_s = 0.3, oldest_advice_s = 2;

void governor_restart(struct governor *governor)
{
    governor->has_setpoint = governor->has_searched = false;
    governor->epoch++;
}

void governor_note_new_settings(struct governor *governor)
{
    governor->has_searched = false;
    governor->epoch++;
}

void governor_arm(struct governor *governor, struct alarms *alarms)
{
    if (!governor->is_armed)
        governor_restart(governor);
    governor->is_armed = true;
    governor->bad_quality_s = 0;
    alarms_clear(alarms, ALARM_DISARMED);
}

void governor_disarm(struct governor *governor, struct alarms *alarms, const char *reason)
{
    if (!reason)
        alarms_clear(alarms, ALARM_DISARMED);
    if (!governor->is_armed)
        return;
    governor->is_armed = false;
    governor_restart(governor);
    if (reason)
        alarms_raise(alarms, ALARM_DISARMED, "setpoints are advisory again, because %s", reason);
}

void governor_watch(struct governor *governor, const struct prediction *prediction,
                    struct alarms *alarms)
{
    if (prediction->quality != QUALITY_GOOD)
        governor->bad_quality_s += alarms->elapsed_s;
    else if (prediction->row.sample.input[POWER_W] > 0)
        governor->bad_quality_s = 0;
    if (governor->bad_quality_s > longest_bad_quality_s - 1e-6)
        governor_disarm(governor, alarms, "the predictions' quality was bad for half a second");

    bool is_lit = prediction->row.sample.input[POWER_W] > 0;
    governor->unserved_s =
        governor->is_armed
            ? governor->unserved_s + (is_lit ? lesser(alarms->elapsed_s, SEARCH_PERIOD_S) : 0)
            : 0;
    alarms_judge(
        alarms, ALARM_SETPOINTS_LATE,
        governor->unserved_s > 2 * SETPOINT_LIFE_S ? VERDICT_FAULTY : VERDICT_FINE,
        (struct delays){.off_s = 2},
        "no setpoint has been ready in time for %.1f s; the daemon's host may be overloaded",
        governor->unserved_s);
}

/* A model that holds at any setting gives way to the machine's bounds. */
static bool gives_way(const struct model *model, struct range bounds)
{
    return model_extrapolates(model) && !isnan(bounds.low);
}

double highest_pilot_w(const struct model *model, const struct machine_settings *settings)
{
    struct range bounds = settings->bounds[0];
    double lowest_w = model_setting_range(model, POWER_W).low;
    return greater(0, (gives_way(model, bounds) ? lesser(lowest_w, bounds.low) : lowest_w) / 2);
}

bool governor_wants_search(const struct governor *governor, const struct prediction *prediction)
{
    const double *input = prediction->row.sample.input;
    return input[POWER_W] > 0 && (!governor->has_searched ||
                                  input[T_S] - governor->searched_t_s > SEARCH_PERIOD_S - 1e-4);
}

static bool may_change(const struct machine_settings *settings, const struct model *model,
                       enum input setting)
{
    if (setting == SPEED_MM_S && !settings->feed_follows_speed)
        return false;
    return isfinite(model_setting_range(model, setting).low);
}

bool governor_aim(const struct governor *governor, const struct machine_settings *settings,
                  const struct model *model, double power_scale, const struct sample *now,
                  struct aim *aim, struct error *err)
{
    *aim = (struct aim){.is_renewed = governor->is_armed};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        aim->target[i] = settings->target[i];
    /* However long ago the last setpoint was, the receiver takes the next as one step. */
    double elapsed_s = SEARCH_PERIOD_S;
    if (governor->has_setpoint)
        elapsed_s = clamp(now->input[T_S] - governor->latest.t_s, 0, SEARCH_PERIOD_S);

    for (int i = 0; i < SETTING_COUNT; i++) {
        enum input setting = FIRST_SETTING + i;
        double actual = now->input[setting];
        aim->present[i] = actual;
        aim->allowed[i] = aim->reachable[i] = (struct range){actual, actual};
        if (!may_change(settings, model, setting))
            continue;

        struct range trained = model_setting_range(model, setting);
        if (setting == POWER_W)
            trained = (struct range){greater(trained.low, trained.low / power_scale),
                                     lesser(trained.high, trained.high / power_scale)};
        if (gives_way(model, settings->bounds[i]))
            trained = settings->bounds[i];
        struct range allowed = {fmax(trained.low, settings->bounds[i].low),
                                fmin(trained.high, settings->bounds[i].high)};
        if (allowed.low > allowed.high)
            return refuse(err, "the bounds of %s lie outside the model's range of %g to %g",
                          input_quantities[setting].name, trained.low, trained.high);
        double from = governor->has_setpoint ? governor->latest.setting[i] : actual;
        double step = settings->slew_per_s[i] * elapsed_s * (1 - 1e-9);
        aim->present[i] = isnan(actual) ? allowed.low : actual;
        from = isnan(from) ? allowed.low : from;
        aim->allowed[i] = allowed;
        aim->reachable[i] = (struct range){clamp(from - step, allowed.low, allowed.high),
                                           clamp(from + step, allowed.low, allowed.high)};
    }
    return true;
}

bool governor_restrain(struct aim *aim, double highest_w)
{
    aim->allowed[0].high = lesser(aim->allowed[0].high, highest_w);
    aim->reachable[0].high = lesser(aim->reachable[0].high, highest_w);
    return aim->reachable[0].low <= aim->reachable[0].high;
}

bool governor_check_evidence(const struct machine_settings *settings, const struct model *model,
                             struct error *err)
{
    bool has_evidence = model_is_measured(model);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        has_evidence |= sensor_is_declared(&settings->sensor[i]) && model_predicts(model, i);
    return has_evidence ||
           refuse(err,
                  "nothing shows that the twin is right about this machine; arming needs a "
                  "declared sensor (for a pyrometer: peak_temp_c_gain, peak_temp_c_offset, "
                  "peak_temp_c_delay_s and peak_temp_c_valid) or a bead model fitted to trials");
}

bool governor_check(const struct machine_settings *settings, const struct model *model,
                    struct error *err)
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!isnan(settings->target[i]) && !model_predicts(model, i))
            return refuse(err, "the model does not predict %s", output_quantities[i].name);
    struct aim unused;
    struct sample anywhere = sample_at(0, (struct vec3){0}, 0, 0);
    return governor_aim(&(struct governor){0}, settings, model, 1, &anywhere, &unused, err);
}

bool governor_accept(struct governor *governor, unsigned epoch, const struct prediction *latest,
                     struct setpoint *setpoint, struct alarms *alarms)
{
    const double *input = latest->row.sample.input;
    double age_s = input[T_S] - setpoint->t_s;
    if (epoch != governor->epoch || input[POWER_W] == 0 || !(setpoint->setting[0] > 0) ||
        age_s > (governor->is_armed ? oldest_armed_s : oldest_advice_s))
        return false;
    setpoint->is_armed = governor->is_armed;
    setpoint->valid_for_s = SETPOINT_LIFE_S;
    governor->latest = *setpoint;
    governor->has_setpoint = true;
    governor->unserved_s = 0;

    alarms->elapsed_s = SEARCH_PERIOD_S;
    alarms_judge(alarms, ALARM_TARGET_UNREACHABLE,
                 setpoint->is_feasible ? VERDICT_FINE : VERDICT_FAULTY,
                 (struct delays){.on_s = 0.8, .off_s = 1},
                 "no allowed setting meets the targets; the nearest is %.0f W at %.3g mm/s",
                 setpoint->setting[0], setpoint->setting[1]);
    return true;
}
