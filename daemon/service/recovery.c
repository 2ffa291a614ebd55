#include "daemon/service/recovery.h"

#include <systemd/sd-daemon.h>

#include "base/clock.h"
#include "daemon/recording/playback.h"
#include "proto/wire/packed_path.h"
#include "twin/machine/checkpoint.h"

/* systemd ends a start that is silent for too long. */
enum { ENTRIES_PER_NOTICE = 2000 };

/* Without its path a machine only looks less far ahead, so a damaged one is left empty. */
static struct path recorded_path(void *(*read)(struct recordings *, const char *, size_t *),
                                 struct recordings *recordings, const char *machine)
{
    struct path path;
    struct error err;
    size_t size = 0;
    void *bytes = read(recordings, machine, &size);
    if (!path_unpack(bytes, size, &path, &err))
        log_line(LOG_WARNING, "%s has lost its toolpath: %s", machine, err.text);
    free(bytes);
    return path;
}

static bool recover_settings(struct fleet *fleet, struct station *station,
                             struct recordings *recordings, const json_t *row, struct error *err)
{
    struct machine *machine = station->machine;
    struct machine_settings settings = *machine_settings(machine);
    json_t *assignments = json_loads(json_text_at(row, "settings"), 0, NULL);
    bool ok = settings_with_assignments(&settings, assignments, err) &&
              machine_change_settings(machine, &settings, err);
    if (ok && json_is_object(assignments))
        json_object_update(station->assignments, assignments);
    json_decref(assignments);
    struct path path = recorded_path(recorded_loaded_path, recordings, machine_name(machine));
    return fleet_load(fleet, station, json_string_value(json_object_get(row, "job")),
                      "its loaded job", path, err) &&
           ok;
}

static const struct model *model_of(struct fleet *fleet, struct recordings *recordings,
                                    const char *identity, struct error *err)
{
    const struct model *model = model_cache_find(&fleet->model_cache, identity);
    size_t size = 0;
    void *file = model ? NULL : recorded_model(recordings, identity, &size);
    if (file)
        model = model_cache_add(&fleet->model_cache,
                                model_parse(file, size, "its recorded model", err));
    else if (!model)
        error_set(err, false, "its model, %s, was not recorded", identity);
    free(file);
    return model;
}

/* Returns the number of samples that the machine's state now includes. */
static int64_t restore_checkpoint(struct station *station, struct recordings *recordings,
                                  const struct setup *setup, const char *name)
{
    int64_t samples = 0;
    size_t size = 0;
    struct error err;
    void *state = recorded_checkpoint(recordings, station->log.id, &samples, &size);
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

static bool take_again(struct machine *machine, struct playback *playback, struct error *err)
{
    struct entry entry;
    enum read_result result = READ_ONE;
    for (long count = 0; (result = playback_next(playback, &entry, err)) == READ_ONE; count++) {
        if (count % ENTRIES_PER_NOTICE == 0)
            sd_notify(0, "EXTEND_TIMEOUT_USEC=120000000");
        if (!machine_take_again(machine, &entry.telemetry, err))
            return false;
    }
    return result == READ_END;
}

static bool recover_build(struct fleet *fleet, struct station *station,
                          struct recordings *recordings, const json_t *row, double host_s,
                          struct error *err)
{
    struct machine *machine = station->machine;
    struct setup setup = {.model = model_of(fleet, recordings, json_text_at(row, "model"), err)};
    if (!setup.model || !job_parse(json_text_at(row, "job"), "its job", &setup.job, err) ||
        !model_check_job(setup.model, &setup.job, "its job", err))
        return false;

    int64_t id = json_integer_value(json_object_get(row, "id"));
    int64_t samples = json_integer_value(json_object_get(row, "samples"));
    station->log = build_log_of(fleet->resources.recorder, id, samples,
                                recorded_setpoint_count(recordings, id));
    station->is_recovering = true;
    setup.path = recorded_path(recorded_build_path, recordings, machine_name(machine));
    int64_t first = restore_checkpoint(station, recordings, &setup, json_text_at(row, "name"));
    path_release(&setup.path);
    /* A checkpoint may have been written when the samples before it could not be. */
    station->log.rows[ENTRY_SAMPLE] = first > samples ? first : samples;
    struct playback *playback = playback_create(recordings, row, ENTRY_SAMPLE, first);
    bool ok = take_again(machine, playback, err);
    playback_destroy(playback);
    station->active_host_s = host_s - greater(unix_now_s() - json_number_at(row, "updated"), 0);
    if (!ok) {
        build_log_release(&station->log);
        machine_forget_build(machine);
    }
    return ok;
}

static void recover_builds(struct fleet *fleet, struct recordings *recordings, const json_t *builds,
                           double host_s)
{
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach (builds, index, row) {
        struct error err = {.text = "a later build has taken its place"};
        int64_t id = json_integer_value(json_object_get(row, "id"));
        struct station *station = fleet_include(fleet, json_text_at(row, "machine"), host_s);
        if (!station->log.id && recover_build(fleet, station, recordings, row, host_s, &err)) {
            station_note_settings(station);
            log_line(LOG_INFO, "%s continues build %lld after %lld samples",
                     machine_name(station->machine), (long long)id,
                     (long long)station->log.rows[ENTRY_SAMPLE]);
        } else {
            log_line(LOG_ERR, "build %lld cannot continue: %s", (long long)id, err.text);
            recorder_add(fleet->resources.recorder, (struct record){RECORD_FINISH, id});
        }
    }
}

static void recover_setups(struct fleet *fleet, struct recordings *recordings,
                           const json_t *machines, double host_s)
{
    size_t index = 0;
    const json_t *row = NULL;
    json_array_foreach (machines, index, row) {
        struct error err;
        struct station *station = fleet_include(fleet, json_text_at(row, "name"), host_s);
        if (!recover_settings(fleet, station, recordings, row, &err))
            log_line(LOG_WARNING, "%s has lost what was set for it: %s", json_text_at(row, "name"),
                     err.text);
        station->was_armed = json_number_at(row, "armed") > 0;
    }
}

void recover_machines(struct fleet *fleet, double host_s)
{
    const char *folder = fleet->config->daemon.state_dir;
    if (!recordings_exist(folder))
        return;
    struct error err;
    struct recordings *recordings = recordings_open(folder, &err);
    json_t *machines = recordings ? recorded_machines(recordings, &err) : NULL;
    json_t *builds = recordings ? recorded_open_builds(recordings, &err) : NULL;
    if (!recordings)
        log_line(LOG_ERR, "no build continues, and nothing that ctl set applies: %s", err.text);
    else if (!machines || !builds)
        log_line(LOG_ERR, "%s", err.text);
    recover_setups(fleet, recordings, machines, host_s);
    recover_builds(fleet, recordings, builds, host_s);
    for (size_t i = 0; i < fleet->count; i++) {
        struct station *station = fleet->stations[i];
        machine_note_restart(station->machine, station->was_armed, host_now_s());
        station->is_recovering = false;
    }
    json_decref(machines);
    json_decref(builds);
    recordings_close(recordings);
}
