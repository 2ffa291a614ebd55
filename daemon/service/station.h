/* A machine in the daemon: what is done with its events, and what is kept of it on disk. */
#pragma once

#include "base/log.h"
#include "daemon/recording/build_log.h"
#include "daemon/service/backlog.h"
#include "daemon/service/worker.h"
#include "daemon/web/status.h"
#include "daemon/web/web_state.h"

/* What all stations share. */
struct resources {
    void *publish_socket;
    struct worker *worker;
    struct recorder *recorder;
    struct web_state *web_state;
    struct totals totals;
    char recorded_model[MODEL_IDENTITY_SIZE];
    struct log_limit alert_lines, build_lines;
};

struct station {
    struct machine *machine;
    struct resources *resources;
    struct web_machine *web_machine;
    json_t *assignments; /* from `meltwin ctl`: they apply over the configuration */
    char *loaded_job;    /* likewise; NULL if there is none */
    bool is_recovering;  /* its events are then neither published nor recorded */

    struct build_log log;           /* its id is 0 before the first sample */
    const struct telemetry *taking; /* the sample that the machine has in hand */
    bool was_armed;
    double checkpoint_t_s, checkpoint_host_s, active_host_s;
    bool has_unsaved_change; /* that replaying its samples would not bring back */

    struct backlog backlog;
    double debt_s,
        debt_host_s; /* the time that its samples have taken beyond their share, and when */
    double sample_cost_s;
};

struct station *station_create(const char *name, struct setup setup,
                               const struct machine_settings *settings,
                               struct resources *resources);
void station_destroy(struct station *station);

bool station_take(struct station *station, const struct telemetry *telemetry, double host_s,
                  struct error *err);

/* Hands what has gathered to the recorder. Call it several times a second. */
void station_flush(struct station *station);
void station_checkpoint(struct station *station, double host_s);
bool station_wants_checkpoint(const struct station *station, double host_s);

void station_record_command(struct station *station, json_t *command);

/* The settings in force, among the events of its build. */
void station_note_settings(struct station *station);

/* Whether it is armed, and its assignments. */
void station_record_settings(struct station *station);

/* The job and path for its next builds. */
void station_record_load(struct station *station);

/* Puts the assignments over the configuration's settings. */
bool settings_with_assignments(struct machine_settings *settings, json_t *assignments,
                               struct error *err);
