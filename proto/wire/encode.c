#include <string.h>

#include "proto/wire/messages.h"

static void add_output(struct fields_writer *body, int output, const char *suffix, double value)
{
    char key[64];
    stpcpy(stpcpy(key, output_quantities[output].name), suffix);
    fields_add_real(body, key, value);
}

static void encode_telemetry(const struct telemetry *telemetry, struct fields_writer *body)
{
    for (int i = 0; i < INPUT_COUNT; i++)
        fields_add_real(body, input_quantities[i].name, telemetry->sample.input[i]);
    for (int i = 0; i < READING_COUNT; i++)
        fields_add_real(body, reading_quantities[i].name, telemetry->sample.reading[i]);
    if (telemetry->is_last)
        fields_add_bool(body, "finished", true);
    if (telemetry->is_lockstep)
        fields_add_bool(body, "lockstep", true);
    if (telemetry->has_seq)
        fields_add_whole(body, "seq", telemetry->seq);
    if (telemetry->has_build)
        fields_add_text(body, "build", telemetry->build);
}

static void encode_prediction(const struct event *event, struct fields_writer *body)
{
    const struct prediction *prediction = event->prediction;
    for (int i = 0; i < INPUT_COUNT; i++)
        fields_add_real(body, input_quantities[i].name, prediction->row.sample.input[i]);
    fields_add_whole(body, "seq", event->seq);
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        add_output(body, i, "", prediction->row.output[i]);
        add_output(body, i, "_low", prediction->interval[i].low);
        add_output(body, i, "_high", prediction->interval[i].high);
    }
    fields_add_text(body, "quality", quality_names[prediction->quality]);
    if (event->setpoint_follows)
        fields_add_bool(body, "setpoint_follows", true);
}

static void encode_alert(const struct alert *alert, struct fields_writer *body)
{
    fields_add_real(body, "t_s", alert->t_s);
    fields_add_text(body, "name", alert->name);
    fields_add_text(body, "state", alert_state_names[alert->state]);
    fields_add_text(body, "severity", severity_names[alert->severity]);
    fields_add_text(body, "text", alert->text);
}

static void encode_setpoint(const struct setpoint *setpoint, struct fields_writer *body)
{
    fields_add_real(body, "t_s", setpoint->t_s);
    fields_add_real(body, "valid_for_s", setpoint->valid_for_s);
    for (int i = 0; i < SETTING_COUNT; i++)
        fields_add_real(body, input_quantities[FIRST_SETTING + i].name, setpoint->setting[i]);
    fields_add_text(body, "mode", setpoint->is_armed ? "armed" : "advisory");
    fields_add_bool(body, "feasible", setpoint->is_feasible);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        add_output(body, i, "", setpoint->expected[i]);
}

void event_encode(const struct event *event, struct fields_writer *body)
{
    body->size = 0;
    body->count = 0;
    if (event->topic == TOPIC_TELEMETRY) {
        encode_telemetry(event->telemetry, body);
        return;
    }
    if (event->topic == TOPIC_PREDICTION)
        encode_prediction(event, body);
    else if (event->topic == TOPIC_ALERT)
        encode_alert(event->alert, body);
    else
        encode_setpoint(event->setpoint, body);
    fields_add_text(body, "build", event->build);
}
