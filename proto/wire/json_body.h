/* A message's body as a JSON object, for readers that are not on the tick's path. */
#pragma once

#include <jansson.h>

#include "proto/wire/messages.h"

/* Nested values, and those that JSON cannot hold, become null. NULL on failure. */
json_t *json_from_body(const void *bytes, size_t size, struct error *err);
json_t *json_from_event(const struct event *event);

struct setpoint setpoint_from_json(const json_t *body);

/* NAN, or an empty text, where the object has none. */
double json_number_at(const json_t *object, const char *key);
const char *json_text_at(const json_t *object, const char *key);

/* Null for a number that is not finite. */
json_t *json_from_number(double value);
