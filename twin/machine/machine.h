/* One machine: its twin, calibration, alarms and setpoints. Like the twin it has no socket, clock
 * or thread. Telemetry, commands and the host's time go in, and events come out. */
#pragma once

#include "twin/control/search.h"
#include "twin/machine/machine_status.h"
#include "twin/machine/setup.h"

struct machine;

struct outlet {
    void (*publish)(void *context, const struct event *event);
    /* The search comes back through machine_finish_search(), at once or later. */
    void (*search)(void *context, struct search *search);
    void *context;
    /* Before any event of a build that a sample has begun. May be NULL. */
    void (*begin_build)(void *context);
};

/* It takes the setup's path. */
struct machine *machine_create(const char *name, struct setup setup,
                               const struct machine_settings *settings, struct outlet outlet);
void machine_destroy(struct machine *machine);

/* ---- Telemetry ---- */

/* Call it as each sample arrives. False for one from a second sender, which must not be taken.
 * `has_hung_up` is about the connection of machine_sender(). */
bool machine_admit(struct machine *machine, const struct telemetry *telemetry, bool has_hung_up,
                   double host_s);
uint64_t machine_sender(const struct machine *machine);

/* What became of a sample. */
struct outcome_of_sample {
    bool is_late;          /* it came twice or late, and was counted and passed over */
    bool withdraws_latest; /* the one before it had a wild time, and has been taken back */
    double clock_offset_s; /* the machine's clock less the twin's */
    const struct prediction *prediction; /* NULL if it completed no tick */
};

/* Changes nothing if the sample is refused. `outcome` may be NULL. */
bool machine_take(struct machine *machine, const struct telemetry *telemetry, double host_s,
                  struct outcome_of_sample *outcome, struct error *err);

void machine_note_refusal(struct machine *machine, const struct error *why);

/* Call it several times a second. */
void machine_watch_clock(struct machine *machine, double host_s);

/* Its next sample then starts a cold part. */
void machine_forget_build(struct machine *machine);

/* ---- Commands ---- */

/* For the next build. It takes the setup's path. */
void machine_load(struct machine *machine, struct setup setup);

bool machine_change_settings(struct machine *machine, const struct machine_settings *settings,
                             struct error *err);
bool machine_arm(struct machine *machine, struct error *err);

/* With a reason, it raises an alert. Without, a person asked for it. */
void machine_disarm(struct machine *machine, const char *reason);

/* An operator has looked, and says that the twin and the machine's clock may be trusted. */
void machine_confirm(struct machine *machine);

/* To acknowledge and shelve them, and for those that are about the daemon. */
struct alarms *machine_alarms(struct machine *machine);

/* ---- Searches ---- */

/* Starts one from the present state, if one is due. */
void machine_consider_search(struct machine *machine);
void machine_finish_search(struct machine *machine, struct search *search, double host_s);
void machine_abandon_search(struct machine *machine, struct search *search);

/* ---- What it is like ---- */

void machine_status(const struct machine *machine, double host_s, struct machine_status *status);

const char *machine_name(const struct machine *machine);
const char *machine_build(const struct machine *machine);
const struct machine_settings *machine_settings(const struct machine *machine);
const struct setup *machine_setup(const struct machine *machine);
const struct setup *machine_next_setup(const struct machine *machine);
bool machine_is_armed(const struct machine *machine);

/* ---- Recovery ---- */

/* A cold part with the setup that the build had, to restore into or to give its samples again. */
void machine_resume_build(struct machine *machine, const char *build, const struct setup *setup);
void machine_archive_build(struct machine *machine, struct archive *archive);
bool machine_take_again(struct machine *machine, const struct telemetry *telemetry,
                        struct error *err);

/* Once it is as it was. Its next prediction is marked, and says if it has lost its arming. */
void machine_note_restart(struct machine *machine, bool was_armed, double host_s);

/* Whether a restart now would have to say that it had lost its arming. */
bool machine_owes_disarming(const struct machine *machine);
