#include "daemon/service/library.h"

#include <string.h>

#include "proto/base/memory.h"

const struct model *library_find(const struct library *library, const char *identity)
{
    for (size_t i = 0; i < library->count; i++)
        if (strcmp(library->models[i]->identity, identity) == 0)
            return library->models[i];
    return NULL;
}

const struct model *library_add(struct library *library, struct model *model)
{
    const struct model *known = model ? library_find(library, model->identity) : NULL;
    if (!model || known) {
        model_destroy(model);
        return known;
    }
    library->models =
        make_room(library->models, &library->capacity, library->count + 1, sizeof(struct model *));
    return library->models[library->count++] = model;
}

static bool load_setup(struct library *library, const struct machine_settings *settings,
                       struct setup *setup, struct error *err)
{
    if (!setup->model)
        setup->model =
            library_add(library, model_load(*settings->model ? settings->model : NULL, err));
    return setup->model &&
           model_read_job(setup->model, *settings->job ? settings->job : NULL, &setup->job, err) &&
           governor_check(settings, setup->model, err);
}

struct setup *library_load(struct library *library, const struct config *config, struct error *err)
{
    struct setup *setups = allocate((size_t)config->machine_count + 1, sizeof *setups);
    struct setup *common = &setups[config->machine_count];
    bool ok = load_setup(library, &config->any_machine, common, err);
    if (!ok && config->any_machine_line)
        error_prefix(err, "%s:%d: [machine]", config->path, config->any_machine_line);
    for (int i = 0; ok && i < config->machine_count; i++) {
        const struct configured_machine *machine = &config->machines[i];
        if (strcmp(machine->settings.model, config->any_machine.model) == 0)
            setups[i].model = common->model;
        ok = load_setup(library, &machine->settings, &setups[i], err) ||
             failed_at(err, "%s:%d: [machine %s]", config->path, machine->line, machine->name);
    }
    if (ok)
        return setups;
    free(setups);
    return NULL;
}

void library_sweep(struct library *library, bool (*is_needed)(void *, const struct model *),
                   void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < library->count; i++)
        if (is_needed && is_needed(context, library->models[i]))
            library->models[kept++] = library->models[i];
        else
            model_destroy(library->models[i]);
    library->count = kept;
}

void library_release(struct library *library)
{
    library_sweep(library, NULL, NULL);
    free(library->models);
}
