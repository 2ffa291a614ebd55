/* Scoring a model on runs, and showing the result. */
#pragma once

#include "cli/command.h"
#include "models/surrogate/model.h"
#include "models/training/score.h"

/* On settled ticks. Each run takes the job that is saved beside it, or else `job`. */
/* With no model, each run's job chooses one. */
bool score_runs(const struct model *model, const struct job *job, char *const *paths, int count,
                int threads, struct score scores[OUTPUT_COUNT], struct error *err);

/* There is a score for each output. */
void print_scores(FILE *file, const struct score *scores, bool as_json);
