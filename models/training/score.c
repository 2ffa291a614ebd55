#include "models/training/score.h"

void score_add(struct score *score, double truth, double predicted, struct range interval)
{
    double error = fabs(predicted - truth);
    if (isnan(error))
        return;
    score_merge(score, &(struct score){
                           .count = 1,
                           .truth = truth,
                           .truth_squared = square(truth),
                           .error_squared = square(error),
                           .error_size = error,
                           .relative_count = truth != 0,
                           .relative_error = truth != 0 ? error / fabs(truth) : 0,
                           .interval_count = !isnan(interval.low),
                           .covered = range_holds(interval, truth),
                       });
}

void score_merge(struct score *total, const struct score *part)
{
    total->count += part->count;
    total->truth += part->truth;
    total->truth_squared += part->truth_squared;
    total->error_squared += part->error_squared;
    total->error_size += part->error_size;
    total->relative_count += part->relative_count;
    total->relative_error += part->relative_error;
    total->interval_count += part->interval_count;
    total->covered += part->covered;
}

struct figures score_figures(const struct score *s)
{
    /* A truth that never changes leaves nothing to explain, apart from rounding. */
    double spread = s->truth_squared - square(s->truth) / s->count;
    return (struct figures){
        .count = s->count,
        .r2 = spread > 1e-10 * s->truth_squared ? 1 - s->error_squared / spread : NAN,
        .rmse = sqrt(s->error_squared / s->count),
        .mae = s->error_size / s->count,
        .mean_error_percent = 100 * s->error_size / fabs(s->truth),
        .mape_percent = 100 * s->relative_error / s->relative_count,
        .coverage_percent = 100 * s->covered / s->interval_count,
    };
}
