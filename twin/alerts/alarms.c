#include "twin/alerts/alarms.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static const struct {
    const char *name;
    enum severity severity;
} kinds[ALARM_COUNT] = {
    [ALARM_LOW] = {"low", SEVERITY_MEDIUM},
    [ALARM_HIGH] = {"high", SEVERITY_MEDIUM},
    [ALARM_STEP] = {"step", SEVERITY_HIGH},
    [ALARM_DRIFT] = {"drift", SEVERITY_MEDIUM},
    [ALARM_SENSOR] = {"sensor", SEVERITY_MEDIUM},
    [ALARM_LACK_OF_FUSION] = {"lack_of_fusion", SEVERITY_HIGH},
    [ALARM_OVERHEATING] = {"overheating", SEVERITY_HIGH},
    [ALARM_VAPORISATION] = {"vaporisation", SEVERITY_HIGH},
    [ALARM_OUT_OF_RANGE] = {"out_of_range", SEVERITY_MEDIUM},
    [ALARM_CALIBRATION_DRIFT] = {"calibration_drift", SEVERITY_MEDIUM},
    [ALARM_CALIBRATION_LARGE] = {"calibration_large", SEVERITY_MEDIUM},
    [ALARM_DOUBTFUL] = {"doubtful", SEVERITY_HIGH},
    [ALARM_CALIBRATION_LIMIT] = {"calibration_limit", SEVERITY_HIGH},
    [ALARM_TARGET_UNREACHABLE] = {"target_unreachable", SEVERITY_MEDIUM},
    [ALARM_SETPOINTS_LATE] = {"setpoints_late", SEVERITY_HIGH},
    [ALARM_TELEMETRY_STALE] = {"telemetry_stale", SEVERITY_HIGH},
    [ALARM_TELEMETRY_GAP] = {"telemetry_gap", SEVERITY_LOW},
    [ALARM_TELEMETRY_REFUSED] = {"telemetry_refused", SEVERITY_MEDIUM},
    [ALARM_DISARMED] = {"disarmed", SEVERITY_HIGH},
    [ALARM_TELEMETRY_LAG] = {"telemetry_lag", SEVERITY_HIGH},
    [ALARM_SECOND_SENDER] = {"second_sender", SEVERITY_HIGH},
    [ALARM_RECORDING] = {"recording", SEVERITY_HIGH},
    [ALARM_MACHINE_DROPPED] = {"machine_dropped", SEVERITY_LOW},
};

void alarms_init(struct alarms *alarms, void (*announce)(void *, const struct alert *),
                 void *context)
{
    *alarms = (struct alarms){.at = {NAN, NAN, NAN}, .announce = announce, .context = context};
    for (int id = 0; id < ALARM_COUNT; id++) {
        struct alert *alert = &alarms->all[id].last;
        int output = id < ALARM_LACK_OF_FUSION ? id % OUTPUT_COUNT : 0;
        alert->severity = kinds[id - output].severity;
        if (id < ALARM_LACK_OF_FUSION)
            snprintf(alert->name, sizeof alert->name, "%s_%s", output_quantities[output].name,
                     kinds[id - output].name);
        else
            snprintf(alert->name, sizeof alert->name, "%s", kinds[id].name);
    }
}

static void announce(const struct alarms *alarms, const struct alarm *alarm,
                     enum alert_state change)
{
    if (change == NO_CHANGE)
        return;
    struct alert alert = alarm->last;
    alert.t_s = alarms->t_s;
    alert.state = change;
    alarms->announce(alarms->context, &alert);
}

void alarms_judge(struct alarms *alarms, int id, enum verdict verdict, struct delays delays,
                  const char *format, ...)
{
    struct alarm *alarm = &alarms->all[id];
    bool stood = alarm->stands;
    enum alert_state change = alarm_judge(alarm, verdict, alarms->elapsed_s, delays);
    if (alarm->stands && !stood) {
        char what[ALERT_TEXT_SIZE - 80];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(what, sizeof what, format, arguments);
        va_end(arguments);
        text_make_printable(what);
        alarm->last.t_s = alarms->t_s;
        snprintf(alarm->last.text, sizeof alarm->last.text,
                 isnan(alarms->at.x) ? "%s" : "%s (at x %.1f, y %.1f, z %.2f mm)", what,
                 alarms->at.x, alarms->at.y, alarms->at.z);
    }
    announce(alarms, alarm, change);
}

void alarms_clear(struct alarms *alarms, int id)
{
    struct alarm *alarm = &alarms->all[id];
    announce(alarms, alarm, alarm_judge(alarm, VERDICT_FINE, 0, (struct delays){0}));
}

static struct alarm *alarm_named(struct alarms *alarms, const char *name, struct error *err)
{
    for (struct alarm *alarm = alarms->all; alarm < alarms->all + ALARM_COUNT; alarm++)
        if (strcmp(alarm->last.name, name) == 0)
            return alarm;
    error_set(err, true, "there is no alert called \"%s\"", name);
    return NULL;
}

bool alarms_acknowledge(struct alarms *alarms, const char *name, struct error *err)
{
    const struct alarm *only = name ? alarm_named(alarms, name, err) : NULL;
    if (name && !only)
        return false;
    if (only && !only->stands)
        return refuse(err, "%s is not raised", name);
    for (struct alarm *alarm = alarms->all; alarm < alarms->all + ALARM_COUNT; alarm++)
        if (!only || alarm == only)
            announce(alarms, alarm, alarm_acknowledge(alarm));
    return true;
}

bool alarms_shelve(struct alarms *alarms, const char *name, double until_host_s, struct error *err)
{
    struct alarm *alarm = alarm_named(alarms, name, err);
    if (alarm)
        announce(alarms, alarm, alarm_shelve(alarm, until_host_s));
    return alarm != NULL;
}

void alarms_check_shelves(struct alarms *alarms, double host_s)
{
    for (struct alarm *alarm = alarms->all; alarm < alarms->all + ALARM_COUNT; alarm++)
        announce(alarms, alarm, alarm_check_shelf(alarm, host_s));
}

int alarms_list(const struct alarms *alarms, struct alert *list, int most)
{
    int count = 0;
    for (int severity = SEVERITY_HIGH; severity >= SEVERITY_LOW; severity--)
        for (const struct alarm *alarm = alarms->all; alarm < alarms->all + ALARM_COUNT; alarm++) {
            if (!(alarm->stands || alarm->is_shelved) || (int)alarm->last.severity != severity ||
                count == most)
                continue;
            struct alert *alert = &list[count++];
            *alert = alarm->last;
            alert->state = alarm->is_acknowledged ? ALERT_ACKNOWLEDGED : ALERT_RAISED;
            alert->state = alarm->is_shelved ? ALERT_SHELVED : alert->state;
        }
    return count;
}

/* The later ones are about the process, and end with it. So do shelves, which its clock times. */
void alarms_archive(struct alarms *alarms, struct archive *archive)
{
    for (struct alarm *alarm = alarms->all; alarm <= alarms->all + ALARM_DISARMED; alarm++) {
        archive_bool(archive, &alarm->stands);
        archive_bool(archive, &alarm->is_acknowledged);
        ARCHIVE_EACH(archive, &alarm->contrary_s, &alarm->last.t_s);
        archive_text(archive, alarm->last.text, sizeof alarm->last.text);
    }
}
