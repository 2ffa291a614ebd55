/* Split conformal prediction: scales each interval until it holds its share of held-out truths. */
#pragma once

#include "models/training/dataset.h"
#include "models/training/split.h"

/* The dataset is that of the runs. */
void intervals_calibrate(struct weights *weights, const struct dataset *data, struct run_list runs,
                         struct thread_pool *thread_pool);
