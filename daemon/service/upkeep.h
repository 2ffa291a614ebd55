/* What the daemon does by the clock rather than for a message. */
#pragma once

#include "daemon/service/roster.h"

struct upkeep {
    struct roster *roster;
    double due_host_s, notified_host_s;
    double watchdog_period_s;
    struct error trouble; /* the recorder's, as last logged */
};

struct upkeep upkeep_of(struct roster *roster);

/* Sets when it is next due. */
void upkeep_run(struct upkeep *upkeep, double host_s);
void upkeep_note_activity(struct upkeep *upkeep, double host_s);
