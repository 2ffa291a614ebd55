/* Samples that wait their turn, in the order in which they came. */
#pragma once

#include "proto/events.h"

/* All zero is empty. */
struct backlog {
    struct waiting *first, *last;
    size_t count;
};

void backlog_add(struct backlog *backlog, const struct telemetry *telemetry);

/* False if it is empty. */
bool backlog_take(struct backlog *backlog, struct telemetry *telemetry);
