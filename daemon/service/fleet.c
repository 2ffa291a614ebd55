#include "daemon/service/fleet.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

/* Where a name is, or would go. */
static size_t place_of(const struct fleet *fleet, const char *name)
{
    size_t low = 0;
    for (size_t high = fleet->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(machine_name(fleet->stations[middle]->machine), name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct station *fleet_find(const struct fleet *fleet, const char *name)
{
    size_t place = place_of(fleet, name);
    bool is_there =
        place < fleet->count && strcmp(machine_name(fleet->stations[place]->machine), name) == 0;
    return is_there ? fleet->stations[place] : NULL;
}

static struct setup configured_setup(const struct fleet *fleet, const char *name)
{
    const struct config *config = fleet->config;
    const struct configured_machine *machine = config_machine(config, name);
    return fleet->setups[machine ? machine - config->machines : config->machine_count];
}

struct station *fleet_admit(struct fleet *fleet, const char *name, double host_s, struct error *err)
{
    struct station *station = fleet_find(fleet, name);
    if (station)
        return station;
    if ((double)fleet->count < fleet->config->daemon.most_machines ||
        config_machine(fleet->config, name))
        return fleet_include(fleet, name, host_s);
    fleet->resources.totals.refused_machines++;
    error_set(err, true,
              "there are already %zu machines, which is the most_machines of the configuration",
              fleet->count);
    return NULL;
}

struct station *fleet_include(struct fleet *fleet, const char *name, double host_s)
{
    struct station *station = fleet_find(fleet, name);
    if (station)
        return station;
    station = station_create(name, configured_setup(fleet, name),
                             config_settings_of(fleet->config, name), &fleet->resources);
    station->active_host_s = host_s;
    size_t place = place_of(fleet, name);
    fleet->stations =
        make_room(fleet->stations, &fleet->capacity, fleet->count + 1, sizeof(struct station *));
    memmove(fleet->stations + place + 1, fleet->stations + place,
            (fleet->count++ - place) * sizeof(struct station *));
    return fleet->stations[place] = station;
}

void fleet_remove(struct fleet *fleet, struct station *station)
{
    size_t place = place_of(fleet, machine_name(station->machine));
    memmove(fleet->stations + place, fleet->stations + place + 1,
            (--fleet->count - place) * sizeof(struct station *));
    station_destroy(station);
}

/* Over the machine's configured alloy and beam. Unless it has a model by name, the job chooses one.
 */
static bool apply_job(struct fleet *fleet, const char *machine, const char *text, const char *name,
                      struct setup *setup, struct error *err)
{
    setup->job = job_of_process(&setup->job);
    if (!job_amend_by_text(text, name, &setup->job, err))
        return false;
    if (!*config_settings_of(fleet->config, machine)->model &&
        !model_network_covers(setup->model, &setup->job))
        setup->model = model_cache_add(&fleet->model_cache, model_for_job(&setup->job, err));
    return setup->model && model_check_job(setup->model, &setup->job, name, err);
}

bool fleet_load(struct fleet *fleet, struct station *station, const char *job_text,
                const char *job_name, struct path path, struct error *err)
{
    struct setup setup = configured_setup(fleet, machine_name(station->machine));
    if (job_text &&
        !apply_job(fleet, machine_name(station->machine), job_text, job_name, &setup, err)) {
        path_release(&path);
        return false;
    }
    char *kept = job_text ? allocate_text("%s", job_text) : NULL;
    free(station->loaded_job);
    station->loaded_job = kept;
    setup.path = path;
    if (setup.model != machine_next_setup(station->machine)->model)
        machine_disarm(station->machine, "the model has changed");
    machine_load(station->machine, setup);
    return true;
}

void fleet_collect_searches(struct fleet *fleet, bool wait)
{
    struct search *next = NULL;
    for (struct search *search = worker_collect(fleet->resources.worker, wait); search;
         search = next) {
        struct station *station = fleet_find(fleet, search->machine);
        next = search->next;
        if (station)
            machine_finish_search(station->machine, search, host_now_s());
        else
            search_destroy(search);
    }
}

int fleet_armed_count(const struct fleet *fleet)
{
    int armed = 0;
    for (size_t i = 0; i < fleet->count; i++)
        armed += machine_is_armed(fleet->stations[i]->machine);
    return armed;
}

/* What `meltwin ctl` has set is kept, unless it no longer fits the configuration. */
static void reconfigure_station(struct fleet *fleet, struct station *station)
{
    struct machine *machine = station->machine;
    struct error err;
    if (!fleet_load(fleet, station, station->loaded_job, "its loaded job",
                    path_copy(&machine_next_setup(machine)->path), &err)) {
        log_line(LOG_WARNING, "%s goes back to its configured job: %s", machine_name(machine),
                 err.text);
        fleet_load(fleet, station, NULL, NULL, (struct path){0}, &err);
        station_record_load(station);
    }

    const struct machine_settings *configured =
        config_settings_of(fleet->config, machine_name(machine));
    struct machine_settings settings = *configured;
    if (settings_with_assignments(&settings, station->assignments, &err) &&
        machine_change_settings(machine, &settings, &err))
        return;
    log_line(LOG_WARNING, "%s goes back to its configured settings: %s", machine_name(machine),
             err.text);
    json_object_clear(station->assignments);
    machine_disarm(machine, "its settings no longer fit the configuration");
    machine_change_settings(machine, configured, &err);
    station_record_settings(station);
}

void fleet_reset(struct fleet *fleet, struct station *station)
{
    struct error unused;
    machine_disarm(station->machine, NULL);
    json_object_clear(station->assignments);
    fleet_load(fleet, station, NULL, NULL, (struct path){0}, &unused);
    reconfigure_station(fleet, station);
    station_record_load(station);
    station_record_settings(station);
    station_note_settings(station);
}

static bool is_needed(void *context, const struct model *model)
{
    const struct fleet *fleet = context;
    for (int i = 0; fleet->config && i <= fleet->config->machine_count; i++)
        if (fleet->setups[i].model == model)
            return true;
    for (size_t i = 0; i < fleet->count; i++)
        if (machine_setup(fleet->stations[i]->machine)->model == model ||
            machine_next_setup(fleet->stations[i]->machine)->model == model)
            return true;
    return false;
}

void config_destroy(struct config *config)
{
    if (config)
        config_release(config);
    free(config);
}

bool fleet_configure(struct fleet *fleet, const struct overrides *overrides,
                     struct config **replaced, struct error *err)
{
    struct config *config = allocate(1, sizeof *config);
    struct setup *setups = config_load(overrides, config, err)
                               ? model_cache_load(&fleet->model_cache, config, err)
                               : NULL;
    if (setups && fleet->config && !config_may_replace(config, fleet->config, err)) {
        free(setups);
        setups = NULL;
    }
    *replaced = setups ? fleet->config : config;
    if (setups) {
        free(fleet->setups);
        fleet->setups = setups;
        fleet->config = config;
        for (size_t i = 0; i < fleet->count; i++) {
            reconfigure_station(fleet, fleet->stations[i]);
            station_note_settings(fleet->stations[i]);
            fleet->stations[i]->has_unsaved_change = true;
        }
    }
    if (fleet->resources.worker)
        fleet_collect_searches(fleet, true);
    model_cache_sweep(&fleet->model_cache, is_needed, fleet);
    return setups != NULL;
}

void fleet_release(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->count; i++)
        station_destroy(fleet->stations[i]);
    free(fleet->stations);
    free(fleet->setups);
    model_cache_release(&fleet->model_cache);
    config_destroy(fleet->config);
}
