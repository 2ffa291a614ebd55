/* What the daemon does by the clock rather than for a message. */
#pragma once

#include "daemon/service/fleet.h"

struct housekeeping {
    struct fleet *fleet;
    double due_host_s, notified_host_s;
    double watchdog_period_s;
    struct error trouble; /* the recorder's, as last logged */
};

struct housekeeping housekeeping_of(struct fleet *fleet);

/* Sets when it is next due. */
void housekeeping_run(struct housekeeping *housekeeping, double host_s);
void housekeeping_note_activity(struct housekeeping *housekeeping, double host_s);
