#include "models/training/intervals.h"

#include "base/memory.h"
#include "models/surrogate/model.h"

/* A handful of builds would otherwise ask for an interval that holds their very worst tick. */
static const double highest_coverage = 0.94;

/* Held-out builds have the training builds' kinds of shape, and a user's part does not. Those of
 * the validation design need 4 % more width. */
static const float log_new_shape_margin = 0.04F;

/* One reading says little of the next: Student's t makes that 6.3 times as large in one case of
 * ten. The margin falls about as the square of their number. */
static const float lone_reading_margin = 5.3F;

/* One settled tick. Each build weighs 1 in all, since its ticks are far from independent. */
struct miss {
    float log_ratio; /* of its error to its interval's half-width */
    float weight;
};

static int ascending(const void *a, const void *b)
{
    float difference = ((const struct miss *)a)->log_ratio - ((const struct miss *)b)->log_ratio;
    return (difference > 0) - (difference < 0);
}

/* The next build is one more of the same kind, and may be the worst of them all. */
static float log_widening(struct miss *misses, size_t count, int builds)
{
    qsort(misses, count, sizeof *misses, ascending);
    double wanted = lesser(INTERVAL_COVERAGE * (builds + 1), highest_coverage * builds);
    size_t i = 0;
    for (double held = misses[0].weight; held < wanted && i + 1 < count;)
        held += misses[++i].weight;
    return misses[i].log_ratio + logf(1 + lone_reading_margin / (float)square((double)count));
}

static float calibrate_one(const struct dataset *data, const float *outputs, struct run_list runs,
                           size_t target)
{
    struct miss *misses = allocate(data->ticks, sizeof *misses);
    size_t targets = (size_t)data->target_count;
    size_t count = 0;
    size_t at = target;
    int builds = 0;
    for (int r = 0; r < runs.count; r++) {
        size_t first = count;
        for (size_t t = 0; t < runs.at[r]->count; t++, at += targets) {
            const float *output = outputs + 2 * at - target;
            if (runs.at[r]->ticks[t].is_settled && data->importance[at] > 0)
                misses[count++].log_ratio =
                    logf(fabsf(output[0] - data->targets[at]) + 1e-6F) - output[targets];
        }
        for (size_t i = first; i < count; i++)
            misses[i].weight = 1.0F / (float)(count - first);
        builds += count > first;
    }
    float widening = log_widening(misses, count, builds);
    free(misses);
    return widening;
}

void intervals_calibrate(struct weights *weights, const struct dataset *data, struct run_list runs,
                         struct thread_pool *thread_pool)
{
    float *outputs = dataset_outputs(data, weights, PRECISION_FLOATS, thread_pool);
    size_t targets = (size_t)data->target_count;
    float *log_width_bias = weights->values + weights_of_head(weights)[1].offset + targets;
    for (size_t target = 0; target < targets; target++) {
        log_width_bias[target] += calibrate_one(data, outputs, runs, target);
        log_width_bias[target] += log_new_shape_margin;
    }
    free(outputs);
}
