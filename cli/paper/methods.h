/* The paper's four methods, with its settings. */
#pragma once

#include "cli/paper/data.h"

enum method { METHOD_XGBOOST, METHOD_LSTM, METHOD_BILSTM, METHOD_GRU, METHOD_TWIN, METHODS };

extern const char *const method_names[METHODS];

struct outcome {
    double seconds[PAPER_STAGES], peak_mb;
    size_t rows;
    double predicted[]; /* of each output in turn, for each test row */
};

/* In a process of its own, so that its memory can be measured. `effort` is the share of the paper's
 * epochs or rounds to train for. NULL on failure. */
struct outcome *method_run(enum method method, const struct paper_data *data, double effort,
                           struct error *err);
void outcome_destroy(struct outcome *outcome);
