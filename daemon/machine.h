/* One machine: its twin, calibration, alarms and setpoints. Like the twin it has no socket, clock
 * or thread. Telemetry, commands and the host's time go in, and events come out. */
#pragma once

#include "daemon/control/governor.h"
#include "daemon/control/search.h"
#include "daemon/pace.h"
#include "daemon/senders.h"
#include "daemon/sensors/calibration.h"
#include "daemon/start.h"
#include "models/heat/trail.h"

/* What a build runs with. The model must outlive the machine and its searches. */
struct setup {
    const struct model *model;
    struct job job;
    struct path path;
};

struct outlet {
    void (*publish)(void *context, const struct event *event);
    /* The search comes back through machine_finish_search(), at once or later. */
    void (*search)(void *context, struct search *search);
    void *context;
};

/* All that a build's next prediction depends on, apart from its twins. */
struct build_progress {
    uint64_t seq, samples;
    double clock_offset_s; /* the machine's clock less the twin's, which runs on through a reset */
    double reset_t_s, former_offset_s; /* when the clock last jumped, and the offset before */
    double first_t_s, interval_s;      /* the latter between the latest two samples */
    double lit_t_s;                    /* when it was last lit, or began, or its clock jumped */
    double unsteered_w;                /* the latest lit power before any armed setpoint */
    struct vec3 first_place;
    struct start start;
    struct sample latest; /* on the twin's clock */
    struct prediction prediction;
    struct trail trail;
    struct calibration calibration;
    bool has_prediction, has_been_steered;
    bool is_over; /* a sample has said that it was the last */
};

/* The late samples that have come since the last one that was taken. */
struct lateness {
    uint64_t samples;
    double since_t_s, since_host_s, latest_host_s;
    bool is_restart; /* of a sender whose first samples were missed */
};

struct machine {
    char name[MACHINE_NAME_SIZE], build[BUILD_SIZE];
    struct outlet outlet;
    struct machine_settings settings;
    struct setup setup, next_setup;
    struct panel panel;
    struct governor governor;

    unsigned long build_serial; /* unlike that of any other build in this process */
    struct twin *twin, *shadow; /* NULL before the first sample, and the first reading */
    struct twin *uncorrected;   /* NULL until calibration first corrects the twin */
    struct build_progress now;
    struct leap *leap;     /* NULL unless the latest sample leapt ahead */
    struct search *search; /* NULL before it is first needed, and while it is away */
    bool is_searching;

    struct pace pace;
    struct senders senders;
    bool has_finished, was_recovered;
    bool awaits_build; /* it was armed between builds, so silence does not disarm it */
    bool was_armed;    /* before a restart, and that has yet to be announced */

    uint64_t late_count;
    struct lateness lateness;
    char former_build[BUILD_SIZE];
    struct range former_build_s; /* its first and last times, on the machine's clock */
};

/* It takes the setup's path. */
struct machine *machine_create(const char *name, struct setup setup,
                               const struct machine_settings *settings, struct outlet outlet);
void machine_destroy(struct machine *machine);

/* For recovery: a cold part with the setup that the build had, to restore into; and then a note
 * that the next prediction follows a restart. */
void machine_resume_build(struct machine *machine, const char *build, const struct setup *setup);
void machine_note_recovery(struct machine *machine, double host_s);

/* Its next sample then starts a cold part. */
void machine_forget_build(struct machine *machine);

/* Call it as each sample arrives. False for one from a second sender, which must not be taken.
 * `has_hung_up` is about the connection of machine_sender(). */
bool machine_admit(struct machine *machine, const struct telemetry *telemetry, bool has_hung_up,
                   double host_s);
uint64_t machine_sender(const struct machine *machine);

/* Changes nothing if the sample is refused. One that comes twice or late is counted and passed
 * over. */
bool machine_take(struct machine *machine, const struct telemetry *telemetry, double host_s,
                  struct error *err);

/* The same, for a sample that it took before a restart. */
bool machine_take_again(struct machine *machine, const struct telemetry *telemetry, double host_s,
                        struct error *err);

void machine_note_refusal(struct machine *machine, const struct error *why);

/* Call it several times a second. */
void machine_watch_clock(struct machine *machine, double host_s);

/* For the next build. It takes the setup's path. */
void machine_load(struct machine *machine, struct setup setup);
bool machine_change_settings(struct machine *machine, const struct machine_settings *settings,
                             struct error *err);

/* Forgets its calibration if these are not the sensors that it has. */
void machine_compare_sensors(struct machine *machine,
                             const struct sensor_declaration sensors[OUTPUT_COUNT]);

bool machine_arm(struct machine *machine, struct error *err);

/* An operator has looked, and says that the twin and the machine's clock may be trusted. */
void machine_confirm(struct machine *machine);

/* At a person's request, so with no alert. */
void machine_disarm(struct machine *machine);

/* Adds the machine's name, build and sample number to an event, and sends it out. */
void machine_publish(const struct machine *machine, struct event event);
