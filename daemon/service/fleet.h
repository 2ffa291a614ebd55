/* The machines that the daemon knows, and the configuration that they run under. */
#pragma once

#include "daemon/service/model_cache.h"
#include "daemon/service/station.h"

struct fleet {
    struct resources resources;
    struct model_cache model_cache;
    struct config *config;
    struct setup *setups;
    struct station **stations; /* in order of name */
    size_t count, capacity;
};

/* Loads a configuration and its models. Returns the one before, for the caller to destroy, through
 * `replaced`. After a failure nothing has changed. */
bool fleet_configure(struct fleet *fleet, const struct overrides *overrides,
                     struct config **replaced, struct error *err);
void fleet_release(struct fleet *fleet);
void config_destroy(struct config *config);

struct station *fleet_find(const struct fleet *fleet, const char *name);

/* Adds the machine if it is new and there is room. NULL otherwise. */
struct station *fleet_admit(struct fleet *fleet, const char *name, double host_s,
                            struct error *err);

/* The same, whether or not there is room. */
struct station *fleet_include(struct fleet *fleet, const char *name, double host_s);
void fleet_remove(struct fleet *fleet, struct station *station);

/* Gives a machine its next builds' job, from text, and path. Without text it is the configured job.
 */
bool fleet_load(struct fleet *fleet, struct station *station, const char *job_text,
                const char *job_name, struct path path, struct error *err);

/* Disarms a machine, and drops all that `meltwin ctl` has set and loaded for it. */
void fleet_reset(struct fleet *fleet, struct station *station);

/* Hands finished searches back to their machines. */
void fleet_collect_searches(struct fleet *fleet, bool wait);

int fleet_armed_count(const struct fleet *fleet);
