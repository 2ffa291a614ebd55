#include "daemon/service/station.h"

#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "proto/wire/packed_path.h"
#include "proto/wire/sockets.h"
#include "twin/machine/checkpoint.h"

/* Recovery steps through what was recorded since the checkpoint, which this bounds. */
static const double checkpoint_after_s = 60, shortest_checkpoint_period_s = 1;

static void record_json(struct station *station, const char *kind, json_t *body)
{
    char *text = json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(16));
    if (text)
        recorder_add(station->resources->recorder,
                     (struct record){RECORD_EVENT, station->log.id,
                                     .texts = {machine_name(station->machine), kind, text}});
    free(text);
    json_decref(body);
}

static void record_timed(struct station *station, const char *kind, json_t *body)
{
    struct machine_status status;
    machine_status(station->machine, 0, &status);
    if (status.has_prediction)
        json_object_set_new(body, "t_s", json_real(status.prediction.row.sample.input[T_S]));
    record_json(station, kind, body);
}

void station_record_command(struct station *station, json_t *command)
{
    record_timed(station, "command", command);
    station->has_unsaved_change = true;
}

void station_note_settings(struct station *station)
{
    char *text = machine_settings_text(machine_settings(station->machine));
    if (station->log.id)
        record_timed(station, "settings", json_pack("{ss}", "text", text));
    free(text);
}

void station_record_settings(struct station *station)
{
    const struct machine *machine = station->machine;
    char *text = json_dumps(station->assignments, JSON_COMPACT);
    station->was_armed = machine_is_armed(machine);
    recorder_add(station->resources->recorder,
                 (struct record){RECORD_MACHINE, .numbers = {station->was_armed},
                                 .texts = {machine_name(machine), text}});
    free(text);
}

void station_record_load(struct station *station)
{
    const struct machine *machine = station->machine;
    const struct path *path = &machine_next_setup(machine)->path;
    size_t size = packed_path_size(path);
    recorder_add(station->resources->recorder,
                 (struct record){RECORD_LOAD, .texts = {machine_name(machine), station->loaded_job},
                                 .bytes = size ? allocate_copy(path->points, size) : NULL,
                                 .size = size});
}

void station_flush(struct station *station)
{
    build_log_flush(&station->log);
    if (station->was_armed != machine_owes_disarming(station->machine))
        station_record_settings(station);
}

static void on_new_build(void *context)
{
    struct station *station = context;
    if (station->is_recovering)
        return;
    const struct machine *machine = station->machine;
    const struct model *model = machine_setup(machine)->model;
    struct resources *resources = station->resources;
    build_log_finish(&station->log);
    station->log = build_log_of(resources->recorder, recorder_new_build(resources->recorder), 0, 0);
    station->checkpoint_t_s = station->taking->sample.input[T_S];
    if (strcmp(resources->recorded_model, model->identity) != 0)
        recorder_add(resources->recorder,
                     (struct record){RECORD_MODEL, .texts = {model->identity},
                                     .bytes = allocate_copy(model->file, model->file_size),
                                     .size = model->file_size});
    memcpy(resources->recorded_model, model->identity, sizeof model->identity);
    char *job = job_text(&machine_setup(machine)->job);
    recorder_add(resources->recorder,
                 (struct record){RECORD_BUILD, station->log.id,
                                 .texts = {machine_name(machine), machine_build(machine),
                                           model->identity, job}});
    free(job);
    station_note_settings(station);
    web_machine_begin_build(station->web_machine);
    log_limited(&resources->build_lines, LOG_INFO, "%s began build %lld", machine_name(machine),
                (long long)station->log.id);
}

static void on_alert(struct station *station, const struct event *event)
{
    static const int priorities[SEVERITY_COUNT] = {LOG_NOTICE, LOG_WARNING, LOG_ERR};
    const struct alert *alert = event->alert;
    struct vec3 at = machine_alarms(station->machine)->at;
    json_t *body = json_from_event(event);
    if (body && !isnan(at.x))
        json_object_update_new(body,
                               json_pack("{sf sf sf}", "x_mm", at.x, "y_mm", at.y, "z_mm", at.z));
    record_json(station, "alert", body);
    const struct alarm *alarms = machine_alarms(station->machine)->all;
    station->has_unsaved_change |= strcmp(alert->name, alarms[ALARM_DISARMED].last.name) == 0 ||
                                   strcmp(alert->name, alarms[ALARM_DOUBTFUL].last.name) == 0;
    if (alert->state != ALERT_RAISED)
        return;
    station->resources->totals.alerts++;
    web_machine_mark_alert(station->web_machine, alert, at);
    log_limited(&station->resources->alert_lines, priorities[alert->severity], "%s: %s: %s",
                event->machine, alert->name, alert->text);
}

static void on_event(void *context, const struct event *event)
{
    struct station *station = context;
    struct totals *totals = &station->resources->totals;
    if (station->is_recovering)
        return;
    event_send(event, station->resources->publish_socket);
    if (event->topic == TOPIC_PREDICTION) {
        web_machine_add_prediction(station->web_machine, event->prediction,
                                   station->taking->sample.reading);
        totals->predictions++;
    } else if (event->topic == TOPIC_SETPOINT) {
        build_log_add(&station->log, ENTRY_SETPOINT, &(struct entry){*event->setpoint});
        totals->setpoints++;
    } else {
        on_alert(station, event);
    }
}

static void on_search(void *context, struct search *search)
{
    struct station *station = context;
    if (station->is_recovering)
        machine_abandon_search(station->machine, search);
    else
        worker_submit(station->resources->worker, search);
}

struct station *station_create(const char *name, struct setup setup,
                               const struct machine_settings *settings, struct resources *resources)
{
    struct station *station = allocate(1, sizeof *station);
    station->resources = resources;
    station->assignments = json_object();
    station->machine = machine_create(name, setup, settings,
                                      (struct outlet){on_event, on_search, station, on_new_build});
    station->web_machine = web_state_add(resources->web_state);
    return station;
}

void station_destroy(struct station *station)
{
    web_state_remove(station->resources->web_state, station->web_machine);
    machine_destroy(station->machine);
    json_decref(station->assignments);
    free(station->loaded_job);
    build_log_release(&station->log);
    free(station);
}

bool station_take(struct station *station, const struct telemetry *telemetry, double host_s,
                  struct error *err)
{
    struct outcome_of_sample outcome;
    station->taking = telemetry;
    bool is_taken = machine_take(station->machine, telemetry, host_s, &outcome, err);
    station->taking = NULL;
    if (!is_taken)
        return false;
    station->active_host_s = host_s;
    station->resources->totals.late += outcome.is_late;
    if (outcome.is_late)
        return true;
    station->resources->totals.samples++;
    struct entry entry = {.telemetry = *telemetry,
                          outcome.clock_offset_s,
                          outcome.withdraws_latest,
                          outcome.prediction != NULL};
    if (outcome.prediction)
        entry.prediction = *outcome.prediction;
    build_log_add(&station->log, ENTRY_SAMPLE, &entry);
    return true;
}

bool station_wants_checkpoint(const struct station *station, double host_s)
{
    double since_s = fabs(station->log.latest_t_s - station->checkpoint_t_s);
    return station->log.id && host_s - station->checkpoint_host_s > shortest_checkpoint_period_s &&
           (since_s > checkpoint_after_s || station->has_unsaved_change) &&
           recorder_has_room_for_checkpoint(station->resources->recorder);
}

void station_checkpoint(struct station *station, double host_s)
{
    if (!station->log.id)
        return;
    build_log_flush(&station->log);
    struct archive state = checkpoint_save(station->machine);
    recorder_add(station->resources->recorder,
                 (struct record){RECORD_CHECKPOINT,
                                 station->log.id,
                                 {(double)station->log.rows[ENTRY_SAMPLE]},
                                 .bytes = state.bytes,
                                 .size = state.size});
    station->checkpoint_t_s = station->log.latest_t_s;
    station->checkpoint_host_s = host_s;
    station->has_unsaved_change = false;
}

bool settings_with_assignments(struct machine_settings *settings, json_t *assignments,
                               struct error *err)
{
    const struct machine_settings file = *settings;
    const char *key = NULL;
    json_t *value = NULL;
    bool ok = true;
    json_object_foreach (assignments, key, value) {
        char *assignment =
            allocate_text("%s=%s", key, json_is_string(value) ? json_string_value(value) : "");
        ok = ok && machine_settings_assign(settings, assignment, err);
        free(assignment);
    }
    return ok && machine_settings_keep_within(settings, &file, err);
}
