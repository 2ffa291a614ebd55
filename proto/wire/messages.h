/* Events as ZeroMQ carries them: a topic and a body. */
#pragma once

#include "proto/events.h"
#include "proto/wire/fields.h"

enum { TOPIC_SIZE = 80 };

bool machine_name_check(const char *name, size_t length, struct error *err);

bool build_name_check(const char *name, size_t length, struct error *err);

/* "telemetry/m1/". Returns its length. */
size_t topic_write(char text[TOPIC_SIZE], enum topic topic, const char *machine);
bool topic_read(const char *text, size_t length, enum topic *topic, char machine[MACHINE_NAME_SIZE],
                struct error *err);

bool telemetry_decode(const void *bytes, size_t size, struct telemetry *telemetry,
                      struct error *err);

/* Takes `seq`, `build`, `finished` or `lockstep`, and passes over any other name. */
bool telemetry_take_label(struct telemetry *telemetry, struct value name, struct value value,
                          struct error *err);

void event_encode(const struct event *event, struct fields_writer *body);
