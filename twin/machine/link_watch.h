/* Watches the way that a machine's telemetry comes: for silence, lag and a second sender. A
 * function that returns text gives the reason to disarm the machine, or NULL. */
#pragma once

#include "twin/alerts/alarms.h"
#include "twin/arrival/pace.h"
#include "twin/arrival/senders.h"

/* All zero has heard nothing. */
struct link_watch {
    struct pace pace;
    struct senders senders;
    bool has_finished; /* its latest sample said so */
};

/* As each sample arrives. */
const char *link_watch_admit(struct link_watch *watch, const struct telemetry *telemetry,
                             double host_s, struct tenure tenure, enum sender_verdict *verdict,
                             struct alarms *alarms);

/* As each is taken. Only setpoints are harmed by a lag, so it needs a target to be alerted. */
const char *link_watch_note(struct link_watch *watch, const struct telemetry *telemetry,
                            double host_s, bool has_target, struct alarms *alarms);

/* Several times a second. `is_late` says that only repeated or earlier samples are coming. */
const char *link_watch_tend(struct link_watch *watch, double host_s, bool is_late,
                            struct alarms *alarms);

/* Whether a machine may still act on what comes of its state at a time. */
bool link_is_fresh(const struct link_watch *watch, double t_s, double host_s);

bool link_check_for_arming(const struct link_watch *watch, const struct alarms *alarms,
                           const char *machine, struct error *err);
