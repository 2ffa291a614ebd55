#include "daemon/service/recovery.h"

#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "daemon/recording/reads.h"
#include "proto/wire/packed_path.h"
#include "twin/machine/checkpoint.h"

/* systemd ends a start that is silent for too long. */
enum { ENTRIES_PER_NOTICE = 2000 };

/* Without its path a machine only looks less far ahead, so a damaged one is left empty. */
static struct path recorded_path(sqlite3 *database, const char *sql, const char *machine)
{
    struct path path;
    struct error err;
    size_t size = 0;
    void *bytes = recorded_bytes(database, sql, machine, &size);
    if (!path_unpack(bytes, size, &path, &err))
        log_line(LOG_WARNING, "%s has lost its toolpath: %s", machine, err.text);
    free(bytes);
    return path;
}

static bool recover_settings(struct fleet *fleet, struct station *station, sqlite3 *database,
                             const json_t *row, struct error *err)
{
    struct machine *machine = station->machine;
    struct machine_settings settings = *machine_settings(machine);
    json_t *assignments = json_loads(json_text_at(row, "settings"), 0, NULL);
    bool ok = settings_with_assignments(&settings, assignments, err) &&
              machine_change_settings(machine, &settings, err);
    if (ok && json_is_object(assignments))
        json_object_update(station->assignments, assignments);
    json_decref(assignments);
    struct path path = recorded_path(database, "SELECT toolpath FROM machines WHERE name = ?1",
                                     machine_name(machine));
    return fleet_load(fleet, station, json_string_value(json_object_get(row, "job")),
                      "its loaded job", path, err) &&
           ok;
}

static const struct model *model_of(struct fleet *fleet, sqlite3 *database, const char *identity,
                                    struct error *err)
{
    const struct model *model = model_cache_find(&fleet->model_cache, identity);
    size_t size = 0;
    void *file = model ? NULL : recorded_model(database, identity, &size);
    if (file)
        model = model_cache_add(&fleet->model_cache,
                                model_parse(file, size, "its recorded model", err));
    else if (!model)
        error_set(err, false, "its model, %s, was not recorded", identity);
    free(file);
    return model;
}

/* Returns the number of samples that the machine's state now includes. */
static int64_t restore_checkpoint(struct station *station, sqlite3 *database,
                                  const struct setup *setup, const char *name)
{
    int64_t samples = 0;
    size_t size = 0;
    struct error err;
    void *state = recorded_checkpoint(database, station->build_id, &samples, &size);
    if (!state)
        machine_resume_build(station->machine, name, setup);
    else if (!checkpoint_restore(station->machine, name, setup, state, size, &err)) {
        log_line(LOG_WARNING, "%s: %s; its state will be made again from its samples",
                 machine_name(station->machine), err.text);
        samples = 0;
    }
    free(state);
    return samples;
}

static bool recover_build(struct fleet *fleet, struct station *station, sqlite3 *database,
                          const json_t *row, double host_s, struct error *err)
{
    struct machine *machine = station->machine;
    struct setup setup = {.model = model_of(fleet, database, json_text_at(row, "model"), err)};
    if (!setup.model || !job_parse(json_text_at(row, "job"), "its job", &setup.job, err) ||
        !model_check_job(setup.model, &setup.job, "its job", err))
        return false;

    struct playback playback;
    struct tape_entry entry;
    setup.path = recorded_path(database,
                               "SELECT toolpath FROM toolpaths JOIN builds ON id = build WHERE "
                               "machine = ?1 ORDER BY id DESC",
                               machine_name(machine));
    int64_t first = restore_checkpoint(station, database, &setup, json_text_at(row, "name"));
    path_release(&setup.path);
    enum read_result result =
        playback_begin(&playback, database, row, first, err) ? READ_ONE : READ_FAILED;
    for (long count = 0; result == READ_ONE; count++) {
        if (count % ENTRIES_PER_NOTICE == 0)
            sd_notify(0, "EXTEND_TIMEOUT_USEC=120000000");
        result = playback_next(&playback, &entry, err);
        if (result == READ_ONE && !entry.is_setpoint &&
            !machine_take_again(machine, &entry.telemetry, err))
            result = READ_FAILED;
    }
    station->active_host_s = host_s - greater(unix_now_s() - json_number_at(row, "updated"), 0);
    station->recorded_samples = (uint64_t)playback.next_sample;
    playback_release(&playback);
    return result == READ_END;
}

static json_t *rows_of(sqlite3 *database, const char *sql)
{
    struct error err;
    json_t *rows = json_from_rows(database_query(database, sql, 0, &err), &err);
    if (!rows)
        log_line(LOG_ERR, "%s", err.text);
    return rows;
}

static void recover_builds(struct fleet *fleet, sqlite3 *database, double host_s)
{
    json_t *builds = rows_of(
        database, "SELECT id, machine, name, model, job, updated, " LAST_TAPE_COLUMN " FROM builds "
                  "WHERE NOT finished ORDER BY id DESC");
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach (builds, index, row) {
        struct error err = {.text = "a later build has taken its place"};
        int64_t id = json_integer_value(json_object_get(row, "id"));
        struct station *station = fleet_include(fleet, json_text_at(row, "machine"), host_s);
        bool ok = !station->build_id;
        if (ok) {
            station->build_id = id;
            station->is_recovering = true;
            ok = recover_build(fleet, station, database, row, host_s, &err);
            if (!ok) {
                station->build_id = 0;
                machine_forget_build(station->machine);
            }
        }
        if (ok) {
            station_note_settings(station);
            log_line(LOG_INFO, "%s continues build %lld after %llu samples",
                     machine_name(station->machine), (long long)id,
                     (unsigned long long)station->recorded_samples);
        } else {
            log_line(LOG_ERR, "build %lld cannot continue: %s", (long long)id, err.text);
            recorder_add(fleet->resources.recorder, (struct record){RECORD_FINISH, id});
        }
    }
    json_decref(builds);
}

static sqlite3 *open_past(const char *folder)
{
    struct error err;
    if (!database_exists(folder))
        return NULL;
    sqlite3 *database = database_open(folder, DATABASE_TO_READ, &err);
    if (!database)
        log_line(LOG_ERR, "no build continues, and nothing that ctl set applies: %s", err.text);
    return database;
}

void recover_machines(struct fleet *fleet, double host_s)
{
    struct error err;
    sqlite3 *database = open_past(fleet->config->daemon.state_dir);
    if (!database)
        return;
    json_t *machines = rows_of(
        database, "SELECT name, armed, settings, job FROM machines WHERE armed OR settings != '{}' "
                  "OR coalesce(job, toolpath) NOT NULL");
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach (machines, index, row) {
        struct station *station = fleet_include(fleet, json_text_at(row, "name"), host_s);
        if (!recover_settings(fleet, station, database, row, &err))
            log_line(LOG_WARNING, "%s has lost what was set for it: %s", json_text_at(row, "name"),
                     err.text);
        station->was_armed = json_number_at(row, "armed") > 0;
    }
    recover_builds(fleet, database, host_s);
    for (size_t i = 0; i < fleet->count; i++) {
        struct station *station = fleet->stations[i];
        machine_note_restart(station->machine, station->was_armed, host_now_s());
        station->is_recovering = false;
    }
    json_decref(machines);
    sqlite3_close(database);
}
