/* Fits a network's weights to a dataset. The result depends on the seed, and not on the number of
 * threads. */
#pragma once

#include "models/training/dataset.h"
#include "models/training/descent.h"
#include "models/training/loss.h"

struct training {
    enum loss loss;
    int epochs, batch, seed;
    double learning_rate, dropout;
    bool anneals; /* the rate warms up, then falls to zero along a cosine */
    int patience; /* epochs without a better validation loss before it stops */
    struct thread_pool *thread_pool;
    enum descent_rule rule;
    void (*progress)(void *context, double done, double total); /* may be NULL */
    void *context;
};

struct training_result {
    int epochs;
    double validation_loss; /* NAN without validation data */
};

/* With validation data, which may be NULL, the weights end as they were at the best epoch. */
struct training_result train(struct weights *weights, const struct training *training,
                             const struct dataset *data, const struct dataset *validation);
