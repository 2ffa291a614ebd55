#include "proto/wire/json_body.h"

#include <string.h>

json_t *json_from_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *json_from_value(struct value value)
{
    if (value.kind == VALUE_BOOL)
        return json_boolean(value.number != 0);
    if (value.kind == VALUE_WHOLE && value.whole <= INT64_MAX)
        return json_integer((json_int_t)value.whole);
    if (value.kind == VALUE_WHOLE || value.kind == VALUE_REAL)
        return json_from_number(value.number);
    json_t *text = value.kind == VALUE_TEXT ? json_stringn(value.text, value.length) : NULL;
    return text ? text : json_null();
}

static bool add_field(void *object, struct value key, struct value value, struct error *err)
{
    json_object_setn_new(object, key.text, key.length, json_from_value(value));
    return true;
}

json_t *json_from_body(const void *bytes, size_t size, struct error *err)
{
    json_t *object = json_object();
    if (fields_read(bytes, size, add_field, object, err))
        return object;
    json_decref(object);
    return NULL;
}

json_t *json_from_event(const struct event *event)
{
    struct fields_writer body;
    struct error unused;
    event_encode(event, &body);
    return json_from_body(body.bytes, body.size, &unused);
}

double json_number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *json_text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

struct setpoint setpoint_from_json(const json_t *body)
{
    struct setpoint setpoint = {
        .t_s = json_number_at(body, "t_s"),
        .valid_for_s = json_number_at(body, "valid_for_s"),
        .is_armed = strcmp(json_text_at(body, "mode"), "armed") == 0,
        .is_feasible = json_is_true(json_object_get(body, "feasible")),
    };
    for (int i = 0; i < SETTING_COUNT; i++)
        setpoint.setting[i] = json_number_at(body, input_quantities[FIRST_SETTING + i].name);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        setpoint.expected[i] = json_number_at(body, output_quantities[i].name);
    return setpoint;
}
