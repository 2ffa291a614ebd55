/* How well predictions match the truth. All zero is an empty score. */
#pragma once

#include "base/vec3.h"

struct score {
    double count, truth, truth_squared, error_squared, error_size;
    double relative_count, relative_error;
    double interval_count, covered;
};

struct figures {
    double count, r2, rmse, mae;
    double mean_error_percent; /* the MAE over the mean truth */
    double mape_percent;       /* the mean of error over truth, where the truth is not zero */
    double coverage_percent;   /* NAN without intervals */
};

void score_add(struct score *score, double truth, double predicted, struct range interval);
void score_merge(struct score *total, const struct score *part);
struct figures score_figures(const struct score *score);
