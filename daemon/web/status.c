#include "daemon/web/status.h"

static json_t *json_by_output(const double values[OUTPUT_COUNT])
{
    json_t *object = json_object();
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (isfinite(values[i]))
            json_object_set_new(object, output_quantities[i].name, json_real(values[i]));
    return object;
}

json_t *json_from_status(const struct machine_status *status)
{
    struct event event = {.machine = status->name,
                          .build = status->build,
                          .seq = status->seq,
                          .prediction = &status->prediction,
                          .setpoint = &status->setpoint};
    event.topic = TOPIC_PREDICTION;
    json_t *prediction = status->has_prediction ? json_from_event(&event) : json_null();
    event.topic = TOPIC_SETPOINT;
    json_t *setpoint = status->has_setpoint ? json_from_event(&event) : json_null();
    event.topic = TOPIC_ALERT;
    json_t *alerts = json_array();
    for (event.alert = status->alerts; event.alert < status->alerts + status->alert_count;
         event.alert++)
        json_array_append_new(alerts, json_from_event(&event));
    json_t *bands = json_object();
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!isnan(status->band[i].low))
            json_object_set_new(bands, output_quantities[i].name,
                                json_pack("[ff]", status->band[i].low, status->band[i].high));

    return json_pack("{ss ss ss ss sI sI so sb sb so so so so so so s{ss sf} s{sf sf}}", "build",
                     status->build, "model", status->model, "twin", model_kind_names[status->kind],
                     "mode", status->is_armed ? "armed" : "advisory", "samples",
                     (json_int_t)status->samples, "late_samples", (json_int_t)status->late_samples,
                     "silent_s", json_from_number(status->silent_s), "stale", status->is_stale,
                     "finished", status->has_finished, "prediction", prediction, "setpoint",
                     setpoint, "alerts", alerts, "targets", json_by_output(status->target), "bands",
                     bands, "measured", json_by_output(status->measured), "calibration", "state",
                     calibration_state_names[status->calibration], "absorptivity",
                     status->absorptivity, "deposit", "width_mm", status->bead_width_mm, "layer_mm",
                     status->layer_mm);
}

json_t *json_from_totals(const struct totals *totals)
{
    return json_pack("{ss sI sI sI sI sb s{}}", "version", MELTWIN_VERSION, "samples",
                     (json_int_t)totals->samples, "predictions", (json_int_t)totals->predictions,
                     "dropped", (json_int_t)totals->dropped, "late", (json_int_t)totals->late,
                     "recording", totals->is_recording, "machines");
}
