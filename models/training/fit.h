/* From runs to a model that is ready to serve. */
#pragma once

#include "models/surrogate/model.h"
#include "models/training/observed.h"
#include "models/training/trainer.h"

enum { MOST_CHOICES = 8 };

/* The values of one setting to try. */
struct choices {
    int count;
    double at[MOST_CHOICES];
};

/* Every combination of the choices is trained, and the best on the held-out builds is kept. */
struct fit_request {
    bool with_field;
    struct choices kinds, units, layers, learning_rates, dropouts;
    int window; /* for a Bi-LSTM */
    struct training training;
    void (*report)(const struct network_shape *, const struct training *, struct training_result);
};

struct fit_request fit_request_default(void);

/* The model's own job is `job`, or the runs' commonest if that is NULL. With no epochs, it is the
 * linear fit alone. NULL on failure. */
struct model *fit_model(const struct fit_request *request, const struct job *job,
                        const struct observed_run *runs, int count, struct error *err);
