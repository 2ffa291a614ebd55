/* The machines that the daemon knows, and the configuration that they run under. */
#pragma once

#include "daemon/service/library.h"
#include "daemon/service/station.h"

struct roster {
    struct facilities facilities;
    struct library library;
    struct config *config;
    struct setup *setups;
    struct station **stations; /* in order of name */
    size_t count, capacity;
};

/* Loads a configuration and its models. Returns the one before, for the caller to destroy, through
 * `replaced`. After a failure nothing has changed. */
bool roster_configure(struct roster *roster, const struct overrides *overrides,
                      struct config **replaced, struct error *err);
void roster_release(struct roster *roster);
void config_destroy(struct config *config);

struct station *roster_find(const struct roster *roster, const char *name);

/* Adds the machine if it is new and there is room. NULL otherwise. */
struct station *roster_admit(struct roster *roster, const char *name, double host_s,
                             struct error *err);

/* The same, whether or not there is room. */
struct station *roster_include(struct roster *roster, const char *name, double host_s);
void roster_remove(struct roster *roster, struct station *station);

/* Gives a machine its next builds' job, from text, and path. Without text it is the configured job.
 */
bool roster_load(struct roster *roster, struct station *station, const char *job_text,
                 const char *job_name, struct path path, struct error *err);

/* Disarms a machine, and drops all that `meltwin ctl` has set and loaded for it. */
void roster_reset(struct roster *roster, struct station *station);

/* Hands finished searches back to their machines. */
void roster_collect_searches(struct roster *roster, bool wait);

int roster_armed_count(const struct roster *roster);
