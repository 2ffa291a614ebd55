/* A table of trials, as a process engineer keeps it. */
#pragma once

#include "models/beads/bead_model.h"
#include "proto/files/mapping.h"

enum { MOST_TRIALS = 2000 };

struct trial {
    double settings[MOST_BEAD_SETTINGS];
    double outputs[MOST_BEAD_OUTPUTS]; /* NAN where it was not measured */
};

struct bead_table {
    struct trial *trials;
    size_t count, capacity;
    struct error remark; /* has text if a column was left out */
};

/* For fitting. The model has its outputs' names, and gets those of the other columns as its
 * settings, unless it has some already. Their ranges are set too. */
bool bead_table_read(const char *path, const struct mapping *mapping, struct bead_model *model,
                     struct bead_table *table, struct error *err);

/* For a model that has been fitted. Its outputs are read where the table has them. */
bool bead_table_read_for(const char *path, const struct mapping *mapping,
                         const struct bead_model *model, struct bead_table *table,
                         struct error *err);
