#include "cli/paper/methods.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/progress.h"
#include "models/beads/fitting/fitters.h"
#include "models/training/trainer.h"

const char *const method_names[] = {"XGBoost", "LSTM", "Bi-LSTM", "GRU", "meltwin"};

/* Each returns the scaled targets that it predicts for the test set. */

static float *boost(const struct dataset *training, const struct dataset *test, double effort)
{
    static const char *const parameters[] = {
        "max_depth",   "5",      "eta", "0.01",      "objective", "reg:squarederror", "alpha",
        "0.01",        "lambda", "1",   "subsample", "0.8",       "colsample_bytree", "0.8",
        "tree_method", "hist",   NULL};
    size_t targets = (size_t)training->target_count;
    float *predicted = allocate_floats(test->ticks * targets);
    double *y = allocate(training->ticks, sizeof *y);
    for (size_t target = 0; target < targets; target++) {
        for (size_t row = 0; row < training->ticks; row++)
            y[row] = training->targets[row * targets + target];
        struct forest forest = grow_trees(
            &(struct samples){(int)training->ticks, training->input_count, training->inputs, y},
            parameters, (int)ceil(10000 * effort));
        for (size_t row = 0; row < test->ticks; row++)
            predicted[row * targets + target] =
                forest_sum(&forest, test->inputs + row * (size_t)test->input_count);
        free(forest.nodes);
    }
    free(y);
    return predicted;
}

static float *recur(enum method method, const struct dataset *training, const struct dataset *test,
                    double effort)
{
    static const enum network_kind kinds[] = {
        [METHOD_LSTM] = NETWORK_LSTM, [METHOD_BILSTM] = NETWORK_BILSTM, [METHOD_GRU] = NETWORK_GRU};
    struct weights *weights = weights_create((struct network_shape){
        kinds[method], training->input_count, 100, 2, training->target_count, 10});
    struct thread_pool *thread_pool = thread_pool_create(usable_cores());
    struct progress progress = progress_begin(method_names[method]);
    weights_randomise(weights, 1);
    train(weights,
          &(struct training){LOSS_SQUARED, (int)ceil(100 * effort), 64, 1, 0.001, 0.25,
                             .thread_pool = thread_pool, .progress = progress_show,
                             .context = &progress},
          training, NULL);
    progress_end(&progress);
    float *predicted = dataset_outputs(test, weights, PRECISION_SHORTS, thread_pool);
    thread_pool_destroy(thread_pool);
    weights_destroy(weights);
    return predicted;
}

/* The sizes are predicted from the predicted temperature: a live twin has no other. */
static void run_stages(enum method method, const struct paper_data *data, double effort,
                       struct outcome *outcome)
{
    for (enum stage stage = 0; stage < PAPER_STAGES; stage++) {
        struct dataset training = paper_dataset(data, stage, SPLIT_TRAINING, NULL);
        struct dataset test = paper_dataset(data, stage, SPLIT_TEST,
                                            stage == STAGE_SIZES ? outcome->predicted : NULL);
        double started_s = host_now_s();
        float *scaled = method == METHOD_XGBOOST ? boost(&training, &test, effort)
                                                 : recur(method, &training, &test, effort);
        outcome->seconds[stage] = host_now_s() - started_s;
        for (size_t target = 0; target < (size_t)test.target_count; target++) {
            size_t output = target + (stage == STAGE_SIZES ? LENGTH_MM : PEAK_TEMP_C);
            struct range range = paper_output_range(data, (enum output)output);
            for (size_t row = 0; row < test.ticks; row++)
                outcome->predicted[output * test.ticks + row] =
                    range.low +
                    (range.high - range.low) * scaled[row * (size_t)test.target_count + target];
        }
        free(scaled);
        dataset_release(&training);
        dataset_release(&test);
    }
}

static size_t outcome_bytes(size_t rows)
{
    return sizeof(struct outcome) + rows * PAPER_OUTPUTS * sizeof(double);
}

void outcome_destroy(struct outcome *outcome)
{
    if (outcome)
        munmap(outcome, outcome_bytes(outcome->rows));
}

struct outcome *method_run(enum method method, const struct paper_data *data, double effort,
                           struct error *err)
{
    size_t rows = data->counts[SPLIT_TEST];
    struct outcome *outcome =
        mmap(NULL, outcome_bytes(rows), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (outcome == MAP_FAILED) {
        error_set(err, false, "out of memory");
        return NULL;
    }
    *outcome = (struct outcome){{NAN, NAN}, NAN, rows};
    if (method == METHOD_TWIN) {
        for (size_t i = 0; i < rows * PAPER_OUTPUTS; i++)
            outcome->predicted[i] = data->rows[SPLIT_TEST][i % rows].twin[i / rows];
        return outcome;
    }

    pid_t child = fork();
    if (child == 0) {
        run_stages(method, data, effort, outcome);
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    struct rusage usage = {0};
    if (child > 0 && wait4(child, &status, 0, &usage) == child && status == 0) {
        outcome->peak_mb = (double)usage.ru_maxrss / 1024;
        return outcome;
    }
    error_set(err, false, "training %s failed", method_names[method]);
    outcome_destroy(outcome);
    return NULL;
}
