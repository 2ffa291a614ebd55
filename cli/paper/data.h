/* The paper's data, from our solver: its runs, split, cleaning, features and scaling. */
#pragma once

#include "models/surrogate/model.h"
#include "models/training/dataset.h"
#include "sim/campaign/build.h"

/* The temperature and the three sizes. */
enum { PAPER_OUTPUTS = DEPTH_MM + 1 };

/* It has one model for the peak temperature, and another for the sizes, which takes that as an
 * input. */
enum stage { STAGE_TEMPERATURE, STAGE_SIZES, PAPER_STAGES };
enum split { SPLIT_TRAINING, SPLIT_TEST, SPLITS };

struct paper_row {
    int run;
    struct row row;
    double twin[PAPER_OUTPUTS]; /* what our own model predicts */
};

struct paper_data {
    struct paper_row *rows[SPLITS];
    size_t counts[SPLITS], capacities[SPLITS];
};

/* Keeps the rows whose peak is between the melting point and 3200 C. A run in neither split is
 * passed over. */
bool paper_add_run(struct paper_data *data, int run, const char *path, const struct model *model,
                   struct error *err);
void paper_data_release(struct paper_data *data);

/* Scaled from 0 to 1 by the training rows, with a run as an episode. For the sizes, `temps_c`, if
 * it is not NULL, gives each row's temperature in place of the true one. */
struct dataset paper_dataset(const struct paper_data *data, enum stage stage, enum split split,
                             const double *temps_c);

/* Over the training rows. */
struct range paper_output_range(const struct paper_data *data, enum output output);
