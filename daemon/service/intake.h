/* Telemetry, from a socket to its machine. A message that is not usable is counted, logged at a
 * bounded rate, and dropped.
 *
 * Machines take turns by the time that their samples cost. One that has had more than its share
 * gathers a backlog, so that the others' samples, which may be behind its own on one connection,
 * are not held up. */
#pragma once

#include "daemon/service/endpoints.h"
#include "daemon/service/fleet.h"

struct intake {
    struct fleet *fleet;
    const struct endpoints *endpoints;
    struct frames frames;
    struct log_limit log;
    const struct station *latest; /* only ever compared */
    double shared_host_s;         /* when two machines last followed one another */
    size_t waiting;               /* in all of the backlogs */
};

/* Each works for a few milliseconds at most. */
void intake_drain(struct intake *intake, void *socket);
void intake_catch_up(struct intake *intake);
