#include "twin/machine/link_watch.h"

#include "proto/setpoint.h"

/* Of the host's time. After a stall, the samples that waited lag too, but only for a moment. */
static const double longest_lag_s = 0.5;

const char *link_watch_admit(struct link_watch *watch, const struct telemetry *telemetry,
                             double host_s, struct tenure tenure, enum sender_verdict *verdict,
                             struct alarms *alarms)
{
    tenure.usual_silence_s = watch->pace.usual_silence_s;
    tenure.stale_after_s = pace_stale_after_s(&watch->pace);
    *verdict = senders_judge(&watch->senders, telemetry, host_s, tenure);
    if (*verdict != SENDER_MIXED && *verdict != SENDER_CONTESTED)
        return *verdict == SENDER_REPLACED ? "another sender has taken its name" : NULL;
    alarms_raise(alarms, ALARM_SECOND_SENDER,
                 "two senders use this machine's name; the samples of one are being refused");
    return "two senders use its name";
}

const char *link_watch_note(struct link_watch *watch, const struct telemetry *telemetry,
                            double host_s, bool has_target, struct alarms *alarms)
{
    struct pace *pace = &watch->pace;
    if (watch->has_finished)
        pace_forget_origin(pace);
    pace_note(pace, telemetry->sample.input[T_S], host_s, telemetry->is_lockstep);
    watch->has_finished = telemetry->is_last;
    if (!pace->clock_stands)
        alarms_clear(alarms, ALARM_TELEMETRY_STALE);
    if (pace->lag_s < SETPOINT_LIFE_S / 2)
        alarms_clear(alarms, ALARM_TELEMETRY_LAG);
    if (pace->lagging_for_s <= longest_lag_s || !has_target)
        return NULL;
    alarms_raise(alarms, ALARM_TELEMETRY_LAG,
                 "the samples are %.1f s old when they are taken; if the machine's clock has only "
                 "been paused, say so with meltwin ctl confirm",
                 pace->lag_s);
    return "the telemetry lags";
}

const char *link_watch_tend(struct link_watch *watch, double host_s, bool is_late,
                            struct alarms *alarms)
{
    if (!senders_are_contested(&watch->senders, host_s))
        alarms_clear(alarms, ALARM_SECOND_SENDER);
    double silence_s = host_s - watch->pace.heard_host_s;
    if (silence_s < pace_stale_after_s(&watch->pace))
        return NULL;
    const char *cause =
        watch->pace.clock_stands ? "the machine's clock has stood still" : "no telemetry has come";
    if (!watch->has_finished)
        alarms_raise(alarms, ALARM_TELEMETRY_STALE, "%s for %.1f s",
                     is_late ? "only repeated or earlier samples have come" : cause, silence_s);
    return "the telemetry stopped";
}

bool link_is_fresh(const struct link_watch *watch, double t_s, double host_s)
{
    return pace_age_s(&watch->pace, t_s, host_s) < SETPOINT_LIFE_S &&
           host_s >= watch->senders.unsure_until_host_s;
}

bool link_check_for_arming(const struct link_watch *watch, const struct alarms *alarms,
                           const char *machine, struct error *err)
{
    if (alarm_stands(alarms, ALARM_TELEMETRY_STALE))
        return refuse(err, "the telemetry of %s is stale", machine);
    if (alarm_stands(alarms, ALARM_SECOND_SENDER))
        return refuse(err, "two senders use the name %s", machine);
    return watch->has_finished || watch->pace.lag_s <= SETPOINT_LIFE_S ||
           refuse(err,
                  "the telemetry of %s lags by %.1f s; if its clock has only been paused, say so "
                  "with: meltwin ctl confirm %s",
                  machine, watch->pace.lag_s, machine);
}
