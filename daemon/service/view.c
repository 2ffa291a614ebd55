#include "daemon/service/view.h"

#include <string.h>

#include "daemon/alerts/limits.h"
#include "proto/base/text.h"

static void list_alerts(struct view *view, const struct panel *panel)
{
    view->alert_count = 0;
    for (int severity = SEVERITY_HIGH; severity >= SEVERITY_LOW; severity--)
        for (const struct alarm *alarm = panel->alarms; alarm < panel->alarms + ALARM_COUNT;
             alarm++) {
            if (!(alarm->stands || alarm->is_shelved) || (int)alarm->last.severity != severity ||
                view->alert_count == MOST_SHOWN_ALERTS)
                continue;
            struct alert *alert = &view->alerts[view->alert_count++];
            *alert = alarm->last;
            alert->state = alarm->is_acknowledged ? ALERT_ACKNOWLEDGED : ALERT_RAISED;
            alert->state = alarm->is_shelved ? ALERT_SHELVED : alert->state;
        }
}

void view_fill(struct view *view, const struct machine *machine, double host_s)
{
    const struct build_progress *now = &machine->now;
    const struct job *job = &machine->setup.job;
    memcpy(view->name, machine->name, sizeof view->name);
    memcpy(view->build, machine->build, sizeof view->build);
    memcpy(view->model, machine->setup.model->identity, sizeof view->model);
    view->seq = now->seq;
    view->samples = now->samples;
    view->late_samples = machine->late_count;
    view->silent_s = now->samples ? round_to_decimals(host_s - machine->pace.heard_host_s, 1) : NAN;
    view->bead_width_mm = job->deposit.width_mm;
    view->layer_mm = job->deposit.layer_mm;
    view->is_armed = machine->governor.is_armed;
    view->is_stale = panel_stands(&machine->panel, ALARM_TELEMETRY_STALE);
    view->has_finished = machine->has_finished;
    view->has_prediction = now->has_prediction;
    view->prediction = now->prediction;
    view->has_setpoint = machine->governor.has_setpoint;
    view->setpoint = machine->governor.latest;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        const struct monitor *monitor = &now->calibration.monitors[i];
        view->target[i] = machine->settings.target[i];
        view->band[i] = band_of(&machine->settings, i);
        view->measured[i] = monitor->has_reading ? monitor->reading : NAN;
    }
    view->calibration = now->calibration.state;
    view->absorptivity =
        round_to_decimals(job->beam.absorptivity * calibration_scale(&now->calibration), 4);
    list_alerts(view, &machine->panel);
}

static json_t *json_by_output(const double values[OUTPUT_COUNT])
{
    json_t *object = json_object();
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (isfinite(values[i]))
            json_object_set_new(object, output_quantities[i].name, json_real(values[i]));
    return object;
}

json_t *json_from_view(const struct view *view)
{
    struct event event = {.machine = view->name,
                          .build = view->build,
                          .seq = view->seq,
                          .prediction = &view->prediction,
                          .setpoint = &view->setpoint};
    event.topic = TOPIC_PREDICTION;
    json_t *prediction = view->has_prediction ? json_from_event(&event) : json_null();
    event.topic = TOPIC_SETPOINT;
    json_t *setpoint = view->has_setpoint ? json_from_event(&event) : json_null();
    event.topic = TOPIC_ALERT;
    json_t *alerts = json_array();
    for (event.alert = view->alerts; event.alert < view->alerts + view->alert_count; event.alert++)
        json_array_append_new(alerts, json_from_event(&event));
    json_t *bands = json_object();
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!isnan(view->band[i].low))
            json_object_set_new(bands, output_quantities[i].name,
                                json_pack("[ff]", view->band[i].low, view->band[i].high));

    return json_pack(
        "{ss ss ss sI sI so sb sb so so so so so so s{ss sf} s{sf sf}}", "build", view->build,
        "model", view->model, "mode", view->is_armed ? "armed" : "advisory", "samples",
        (json_int_t)view->samples, "late_samples", (json_int_t)view->late_samples, "silent_s",
        json_from_number(view->silent_s), "stale", view->is_stale, "finished", view->has_finished,
        "prediction", prediction, "setpoint", setpoint, "alerts", alerts, "targets",
        json_by_output(view->target), "bands", bands, "measured", json_by_output(view->measured),
        "calibration", "state", calibration_state_names[view->calibration], "absorptivity",
        view->absorptivity, "deposit", "width_mm", view->bead_width_mm, "layer_mm", view->layer_mm);
}

json_t *json_from_totals(const struct totals *totals)
{
    return json_pack("{ss sI sI sI sI sb s{}}", "version", MELTWIN_VERSION, "samples",
                     (json_int_t)totals->samples, "predictions", (json_int_t)totals->predictions,
                     "dropped", (json_int_t)totals->dropped, "late", (json_int_t)totals->late,
                     "recording", totals->is_recording, "machines");
}
