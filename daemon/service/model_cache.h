/* The models and jobs that a configuration names, loaded once and shared. */
#pragma once

#include "daemon/config/config.h"
#include "twin/machine/machine.h"

/* All zero is empty. A model stays until it is swept, since a running build keeps its own. */
struct model_cache {
    struct model **models;
    size_t count, capacity;
};

/* The setups of a configuration: one for each configured machine, and then one for any other. */
struct setup *model_cache_load(struct model_cache *model_cache, const struct config *config,
                               struct error *err);

/* Takes the model. Returns it, or its twin that was there already. */
const struct model *model_cache_add(struct model_cache *model_cache, struct model *model);
const struct model *model_cache_find(const struct model_cache *model_cache, const char *identity);

void model_cache_sweep(struct model_cache *model_cache,
                       bool (*is_needed)(void *, const struct model *), void *context);
void model_cache_release(struct model_cache *model_cache);
