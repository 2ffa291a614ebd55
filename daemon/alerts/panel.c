#include "daemon/alerts/panel.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "proto/base/text.h"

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

void panel_init(struct panel *panel, void (*announce)(void *, const struct alert *), void *context)
{
    *panel = (struct panel){.at = {NAN, NAN, NAN}, .announce = announce, .context = context};
    for (int id = 0; id < ALARM_COUNT; id++) {
        struct alert *alert = &panel->alarms[id].last;
        int output = id < ALARM_LACK_OF_FUSION ? id % OUTPUT_COUNT : 0;
        alert->severity = kinds[id - output].severity;
        if (id < ALARM_LACK_OF_FUSION)
            snprintf(alert->name, sizeof alert->name, "%s_%s", output_quantities[output].name,
                     kinds[id - output].name);
        else
            snprintf(alert->name, sizeof alert->name, "%s", kinds[id].name);
    }
}

static void announce(const struct panel *panel, const struct alarm *alarm, enum alert_state change)
{
    if (change == NO_CHANGE)
        return;
    struct alert alert = alarm->last;
    alert.t_s = panel->t_s;
    alert.state = change;
    panel->announce(panel->context, &alert);
}

void panel_judge(struct panel *panel, int id, enum verdict verdict, struct delays delays,
                 const char *format, ...)
{
    struct alarm *alarm = &panel->alarms[id];
    bool stood = alarm->stands;
    enum alert_state change = alarm_judge(alarm, verdict, panel->elapsed_s, delays);
    if (alarm->stands && !stood) {
        char what[ALERT_TEXT_SIZE - 80];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(what, sizeof what, format, arguments);
        va_end(arguments);
        text_make_printable(what);
        alarm->last.t_s = panel->t_s;
        snprintf(alarm->last.text, sizeof alarm->last.text,
                 isnan(panel->at.x) ? "%s" : "%s (at x %.1f, y %.1f, z %.2f mm)", what, panel->at.x,
                 panel->at.y, panel->at.z);
    }
    announce(panel, alarm, change);
}

void panel_clear(struct panel *panel, int id)
{
    struct alarm *alarm = &panel->alarms[id];
    announce(panel, alarm, alarm_judge(alarm, VERDICT_FINE, 0, (struct delays){0}));
}

static struct alarm *alarm_named(struct panel *panel, const char *name, struct error *err)
{
    for (struct alarm *alarm = panel->alarms; alarm < panel->alarms + ALARM_COUNT; alarm++)
        if (strcmp(alarm->last.name, name) == 0)
            return alarm;
    error_set(err, true, "there is no alert called \"%s\"", name);
    return NULL;
}

bool panel_acknowledge(struct panel *panel, const char *name, struct error *err)
{
    const struct alarm *only = name ? alarm_named(panel, name, err) : NULL;
    if (name && !only)
        return false;
    if (only && !only->stands)
        return refuse(err, "%s is not raised", name);
    for (struct alarm *alarm = panel->alarms; alarm < panel->alarms + ALARM_COUNT; alarm++)
        if (!only || alarm == only)
            announce(panel, alarm, alarm_acknowledge(alarm));
    return true;
}

bool panel_shelve(struct panel *panel, const char *name, double until_host_s, struct error *err)
{
    struct alarm *alarm = alarm_named(panel, name, err);
    if (alarm)
        announce(panel, alarm, alarm_shelve(alarm, until_host_s));
    return alarm != NULL;
}

void panel_check_shelves(struct panel *panel, double host_s)
{
    for (struct alarm *alarm = panel->alarms; alarm < panel->alarms + ALARM_COUNT; alarm++)
        announce(panel, alarm, alarm_check_shelf(alarm, host_s));
}
