/* All of a model but its network, from its training runs: scales, ranges and the linear fit. */
#pragma once

#include "models/surrogate/model.h"
#include "models/training/dataset.h"
#include "models/training/split.h"

/* The model's inputs must be set. Its outputs become those that the runs have. */
bool scaling_fit(struct model *model, struct run_list runs, struct error *err);

/* The runs as the model's network must see them. */
struct dataset dataset_of(const struct model *model, struct run_list runs);
