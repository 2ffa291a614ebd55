#include "daemon/service/roster.h"

#include <string.h>

#include "daemon/steering.h"
#include "proto/base/clock.h"
#include "proto/base/memory.h"

/* Where a name is, or would go. */
static size_t place_of(const struct roster *roster, const char *name)
{
    size_t low = 0;
    for (size_t high = roster->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(roster->stations[middle]->machine->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct station *roster_find(const struct roster *roster, const char *name)
{
    size_t place = place_of(roster, name);
    bool is_there =
        place < roster->count && strcmp(roster->stations[place]->machine->name, name) == 0;
    return is_there ? roster->stations[place] : NULL;
}

static struct setup configured_setup(const struct roster *roster, const char *name)
{
    const struct config *config = roster->config;
    const struct configured_machine *machine = config_machine(config, name);
    return roster->setups[machine ? machine - config->machines : config->machine_count];
}

struct station *roster_admit(struct roster *roster, const char *name, double host_s,
                             struct error *err)
{
    struct station *station = roster_find(roster, name);
    if (station)
        return station;
    if ((double)roster->count < roster->config->daemon.most_machines ||
        config_machine(roster->config, name))
        return roster_include(roster, name, host_s);
    roster->facilities.totals.refused_machines++;
    error_set(err, true,
              "there are already %zu machines, which is the most_machines of the configuration",
              roster->count);
    return NULL;
}

struct station *roster_include(struct roster *roster, const char *name, double host_s)
{
    struct station *station = roster_find(roster, name);
    if (station)
        return station;
    station = station_create(name, configured_setup(roster, name),
                             config_settings_of(roster->config, name), &roster->facilities);
    station->active_host_s = host_s;
    size_t place = place_of(roster, name);
    roster->stations =
        make_room(roster->stations, &roster->capacity, roster->count + 1, sizeof(struct station *));
    memmove(roster->stations + place + 1, roster->stations + place,
            (roster->count++ - place) * sizeof(struct station *));
    return roster->stations[place] = station;
}

void roster_remove(struct roster *roster, struct station *station)
{
    size_t place = place_of(roster, station->machine->name);
    memmove(roster->stations + place, roster->stations + place + 1,
            (--roster->count - place) * sizeof(struct station *));
    station_destroy(station);
}

bool roster_load(struct roster *roster, struct station *station, const char *job_text,
                 const char *job_name, struct path path, struct error *err)
{
    struct setup setup = configured_setup(roster, station->machine->name);
    if (job_text && !(job_parse(job_text, job_name, &setup.job, err) &&
                      model_check_job(setup.model, &setup.job, job_name, err))) {
        path_release(&path);
        return false;
    }
    char *kept = job_text ? allocate_text("%s", job_text) : NULL;
    free(station->loaded_job);
    station->loaded_job = kept;
    setup.path = path;
    machine_load(station->machine, setup);
    return true;
}

void roster_collect_searches(struct roster *roster, bool wait)
{
    struct search *next = NULL;
    for (struct search *search = worker_collect(roster->facilities.worker, wait); search;
         search = next) {
        struct station *station = roster_find(roster, search->machine);
        next = search->next;
        if (station)
            machine_finish_search(station->machine, search, host_now_s());
        else
            search_destroy(search);
    }
}

int roster_armed_count(const struct roster *roster)
{
    int armed = 0;
    for (size_t i = 0; i < roster->count; i++)
        armed += roster->stations[i]->machine->governor.is_armed;
    return armed;
}

/* What `meltwin ctl` has set is kept, unless it no longer fits the configuration. */
static void reconfigure_station(struct roster *roster, struct station *station)
{
    struct machine *machine = station->machine;
    const struct model *before = machine->next_setup.model;
    struct error err;
    if (!roster_load(roster, station, station->loaded_job, "its loaded job",
                     path_copy(&machine->next_setup.path), &err)) {
        log_line(LOG_WARNING, "%s goes back to its configured job: %s", machine->name, err.text);
        roster_load(roster, station, NULL, NULL, (struct path){0}, &err);
        station_record_load(station);
    }
    if (machine->next_setup.model != before)
        governor_disarm(&machine->governor, &machine->panel, "the model has changed");

    const struct machine_settings *configured = config_settings_of(roster->config, machine->name);
    struct machine_settings settings = *configured;
    if (settings_with_assignments(&settings, station->assignments, &err) &&
        machine_change_settings(machine, &settings, &err))
        return;
    log_line(LOG_WARNING, "%s goes back to its configured settings: %s", machine->name, err.text);
    json_object_clear(station->assignments);
    governor_disarm(&machine->governor, &machine->panel,
                    "its settings no longer fit the configuration");
    machine_change_settings(machine, configured, &err);
    station_record_settings(station);
}

void roster_reset(struct roster *roster, struct station *station)
{
    struct error unused;
    machine_disarm(station->machine);
    json_object_clear(station->assignments);
    roster_load(roster, station, NULL, NULL, (struct path){0}, &unused);
    reconfigure_station(roster, station);
    station_record_load(station);
    station_record_settings(station);
    station_note_settings(station);
}

static bool is_needed(void *context, const struct model *model)
{
    const struct roster *roster = context;
    for (int i = 0; roster->config && i <= roster->config->machine_count; i++)
        if (roster->setups[i].model == model)
            return true;
    for (size_t i = 0; i < roster->count; i++)
        if (roster->stations[i]->machine->setup.model == model)
            return true;
    return false;
}

void config_destroy(struct config *config)
{
    if (config)
        config_release(config);
    free(config);
}

bool roster_configure(struct roster *roster, const struct overrides *overrides,
                      struct config **replaced, struct error *err)
{
    struct config *config = allocate(1, sizeof *config);
    struct setup *setups =
        config_load(overrides, config, err) ? library_load(&roster->library, config, err) : NULL;
    if (setups && roster->config && !config_may_replace(config, roster->config, err)) {
        free(setups);
        setups = NULL;
    }
    *replaced = setups ? roster->config : config;
    if (setups) {
        free(roster->setups);
        roster->setups = setups;
        roster->config = config;
        for (size_t i = 0; i < roster->count; i++) {
            reconfigure_station(roster, roster->stations[i]);
            station_note_settings(roster->stations[i]);
            roster->stations[i]->has_unsaved_change = true;
        }
    }
    if (roster->facilities.worker)
        roster_collect_searches(roster, true);
    library_sweep(&roster->library, is_needed, roster);
    return setups != NULL;
}

void roster_release(struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++)
        station_destroy(roster->stations[i]);
    free(roster->stations);
    free(roster->setups);
    library_release(&roster->library);
    config_destroy(roster->config);
}
