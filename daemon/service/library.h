/* The models and jobs that a configuration names, loaded once and shared. */
#pragma once

#include "daemon/config.h"
#include "daemon/machine.h"

/* All zero is empty. A model stays until it is swept, since a running build keeps its own. */
struct library {
    struct model **models;
    size_t count, capacity;
};

/* The setups of a configuration: one for each configured machine, and then one for any other. */
struct setup *library_load(struct library *library, const struct config *config, struct error *err);

/* Takes the model. Returns it, or its twin that was there already. */
const struct model *library_add(struct library *library, struct model *model);
const struct model *library_find(const struct library *library, const char *identity);

void library_sweep(struct library *library, bool (*is_needed)(void *, const struct model *),
                   void *context);
void library_release(struct library *library);
