#include "daemon/service/model_cache.h"

#include <string.h>

#include "base/memory.h"
#include "twin/control/governor.h"

const struct model *model_cache_find(const struct model_cache *model_cache, const char *identity)
{
    for (size_t i = 0; i < model_cache->count; i++)
        if (strcmp(model_cache->models[i]->identity, identity) == 0)
            return model_cache->models[i];
    return NULL;
}

const struct model *model_cache_add(struct model_cache *model_cache, struct model *model)
{
    const struct model *known = model ? model_cache_find(model_cache, model->identity) : NULL;
    if (!model || known) {
        model_destroy(model);
        return known;
    }
    model_cache->models = make_room(model_cache->models, &model_cache->capacity,
                                    model_cache->count + 1, sizeof(struct model *));
    return model_cache->models[model_cache->count++] = model;
}

static bool load_setup(struct model_cache *model_cache, const struct machine_settings *settings,
                       struct setup *setup, struct error *err)
{
    setup->model = model_cache_add(
        model_cache, model_load_with_job(*settings->model ? settings->model : NULL,
                                         *settings->job ? settings->job : NULL, &setup->job, err));
    return setup->model && governor_check(settings, setup->model, err);
}

static bool has_same_files(const struct machine_settings *a, const struct machine_settings *b)
{
    return strcmp(a->model, b->model) == 0 && strcmp(a->job, b->job) == 0;
}

struct setup *model_cache_load(struct model_cache *model_cache, const struct config *config,
                               struct error *err)
{
    struct setup *setups = allocate((size_t)config->machine_count + 1, sizeof *setups);
    struct setup *common = &setups[config->machine_count];
    bool ok = load_setup(model_cache, &config->any_machine, common, err);
    if (!ok && config->any_machine_line)
        error_prefix(err, "%s:%d: [machine]", config->path, config->any_machine_line);
    for (int i = 0; ok && i < config->machine_count; i++) {
        const struct configured_machine *machine = &config->machines[i];
        setups[i] = *common;
        ok = (has_same_files(&machine->settings, &config->any_machine)
                  ? governor_check(&machine->settings, common->model, err)
                  : load_setup(model_cache, &machine->settings, &setups[i], err)) ||
             failed_at(err, "%s:%d: [machine %s]", config->path, machine->line, machine->name);
    }
    if (ok)
        return setups;
    free(setups);
    return NULL;
}

void model_cache_sweep(struct model_cache *model_cache,
                       bool (*is_needed)(void *, const struct model *), void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < model_cache->count; i++)
        if (is_needed && is_needed(context, model_cache->models[i]))
            model_cache->models[kept++] = model_cache->models[i];
        else
            model_destroy(model_cache->models[i]);
    model_cache->count = kept;
}

void model_cache_release(struct model_cache *model_cache)
{
    model_cache_sweep(model_cache, NULL, NULL);
    free(model_cache->models);
}
