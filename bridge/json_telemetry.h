/* Telemetry from a JSON object with any names and units. A nested value's name is its path, with
 * dots. */
#pragma once

#include "proto/files/mapping.h"
#include "proto/wire/messages.h"

/* With no time in the message, `now_s` is its time. */
bool telemetry_from_json(const void *bytes, size_t size, const struct mapping *mapping,
                         double now_s, struct clock_reader *clock, struct telemetry *telemetry,
                         struct error *err);
