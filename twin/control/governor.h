/* The rules that every setpoint obeys: bounds, slew rates, and arming. A pure state machine. */
#pragma once

#include "twin/alerts/alarms.h"
#include "twin/control/optimiser.h"
#include "twin/machine_settings.h"

#define SEARCH_PERIOD_S 0.1

/* All zero is disarmed, with no setpoint yet. */
struct governor {
    bool is_armed, has_setpoint, has_searched;
    struct setpoint latest;
    double searched_t_s, bad_quality_s;
    double unserved_s; /* lit and armed, since the last setpoint */
    unsigned epoch;    /* counts the changes that make a search in progress worthless */
};

/* Forgets the last setpoint, and any search in progress. */
void governor_restart(struct governor *governor);

/* Forgets any search in progress, but still slews from the last setpoint. */
void governor_note_new_settings(struct governor *governor);

void governor_arm(struct governor *governor, struct alarms *alarms);

/* With a reason, it raises an alert. Without, a person asked for it. */
void governor_disarm(struct governor *governor, struct alarms *alarms, const char *reason);

/* Call it with each prediction. */
void governor_watch(struct governor *governor, const struct prediction *prediction,
                    struct alarms *alarms);

/* A power far below the model's range is a pilot or standby beam, which must stay as it is. */
double highest_pilot_w(const struct model *model, const struct machine_settings *settings);

bool governor_wants_search(const struct governor *governor, const struct prediction *prediction);

/* Whether a model can work with these targets and bounds. */
bool governor_check(const struct machine_settings *settings, const struct model *model,
                    struct error *err);

/* Whether anything ties the model to the real machine, so that it may be armed. */
bool governor_check_evidence(const struct machine_settings *settings, const struct model *model,
                             struct error *err);

/* What a search from this sample may do. False if the bounds and the model leave it nothing. */
bool governor_aim(const struct governor *governor, const struct machine_settings *settings,
                  const struct model *model, double power_scale, const struct sample *now,
                  struct aim *aim, struct error *err);

/* A prediction that cannot be trusted is no ground for more power. False if that leaves none. */
bool governor_restrain(struct aim *aim, double highest_w);

/* Completes a search's result, and says whether it may be published. */
bool governor_accept(struct governor *governor, unsigned epoch, const struct prediction *latest,
                     struct setpoint *setpoint, struct alarms *alarms);
