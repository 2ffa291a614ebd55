/* Telemetry, from a socket to its machine. A message that is not usable is counted, logged at a
 * bounded rate, and dropped. */
#pragma once

#include "daemon/service/gate.h"
#include "daemon/service/roster.h"

struct intake {
    struct roster *roster;
    const struct gate *gate;
    struct frames frames;
    struct log_limit log;
    const struct station *latest; /* only ever compared */
    double shared_host_s;         /* when two machines last followed one another */
};

/* Takes what is waiting, for a few milliseconds at most. */
void intake_drain(struct intake *intake, void *socket);
