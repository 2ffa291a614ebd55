#include <string.h>

/* The paper's networks and the bead search, as the peers' scripts set them up. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "models/beads/bead_model.h"
#include "models/beads/fitting/candidates.h"
#include "models/search/nsga2.h"
#include "models/training/trainer.h"
#include "tests/bench/bench.h"
#include "tests/support/zdt.h"

enum { FEATURES = 7, OUTPUTS = 4, WINDOW = 10, WINDOWS = 28683, MOST_MACHINES = 64 };

static struct weights *paper_weights(int kind, bool is_windowed)
{
    struct weights *weights = weights_create(
        (struct network_shape){kind, FEATURES, 100, 2, OUTPUTS, is_windowed ? WINDOW : 0});
    weights_randomise(weights, 1);
    return weights;
}

static float *noise(size_t count)
{
    float *values = allocate_floats(count);
    struct random random = {count};
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_between(&random, -1, 1);
    return values;
}

static double tick_us(const struct network *network, int machines)
{
    float *states = allocate_floats((size_t)machines * network_state_floats(network));
    float *inputs = noise((size_t)machines * FEATURES);
    double best_us = INFINITY;
    for (int repeat = 0; repeat < 5; repeat++) {
        int calls = 0;
        double started_s = host_now_s();
        for (; calls % 16 != 0 || host_now_s() < started_s + 0.1; calls++)
            network_step(network, states, inputs, machines);
        best_us = lesser(best_us, 1e6 * (host_now_s() - started_s) / calls / machines);
    }
    free(states);
    free(inputs);
    return best_us;
}

json_t *measure_ticks(char **arguments)
{
    enum precision precision =
        strcmp(arguments[0], "float32") == 0 ? PRECISION_FLOATS : PRECISION_SHORTS;
    json_t *result = json_pack("{ss ss}", "weights", arguments[0], "kernels", kernels_best()->name);
    for (int kind = 0; kind < NETWORK_KINDS; kind++) {
        struct weights *weights = paper_weights(kind, kind == NETWORK_BILSTM);
        struct network *network = network_create(weights, precision, kernels_best());
        for (int machines = 1; machines <= MOST_MACHINES; machines *= MOST_MACHINES) {
            char name[32];
            snprintf(name, sizeof name, "%s_x%d", network_kind_names[kind], machines);
            json_object_set_new(result, name, json_real(tick_us(network, machines)));
        }
        network_destroy(network);
        weights_destroy(weights);
    }
    return result;
}

json_t *measure_epochs(char **arguments)
{
    size_t ticks = WINDOWS;
    struct dataset data = {FEATURES,
                           OUTPUTS,
                           ticks,
                           noise(ticks * FEATURES),
                           noise(ticks * OUTPUTS),
                           allocate_floats(ticks * OUTPUTS),
                           &(struct episode){0, ticks},
                           1};
    for (size_t i = 0; i < ticks * OUTPUTS; i++)
        data.importance[i] = 1;
    json_t *result = json_object();
    struct thread_pool *thread_pool = thread_pool_create(usable_cores());
    for (int kind = 0; kind < NETWORK_KINDS; kind++) {
        struct weights *weights = paper_weights(kind, true);
        double best_s = INFINITY;
        for (int repeat = 0; repeat < 3; repeat++) {
            double started_s = host_now_s();
            train(
                weights,
                &(struct training){LOSS_SQUARED, 1, 64, 1, 0.001, 0.25, .thread_pool = thread_pool},
                &data, NULL);
            best_s = lesser(best_s, host_now_s() - started_s);
        }
        json_object_set_new(result, network_kind_names[kind], json_real(best_s));
        weights_destroy(weights);
    }
    thread_pool_destroy(thread_pool);
    return result;
}

static double miss(void *model, const double *settings, double *objectives)
{
    objectives[0] = fabs(bead_predict(model, 0, settings) - 2.5);
    objectives[1] = fabs(bead_predict(model, 1, settings) - 7);
    return 0;
}

json_t *measure_search(char **arguments)
{
    struct bead_model *model = bead_model_create();
    struct bead_table table = {0};
    struct error err;
    model->output_count = 2;
    snprintf(model->output_names[0], PLAIN_NAME_SIZE, "height_mm");
    snprintf(model->output_names[1], PLAIN_NAME_SIZE, "width_mm");
    if (!bead_table_read(arguments[0], &(struct mapping){0}, model, &table, &err))
        return json_pack("{ss}", "error", err.text);
    const struct trial *trials[MOST_TRIALS];
    for (size_t row = 0; row < table.count; row++)
        trials[row] = &table.trials[row];
    for (int i = 0; i < 2; i++)
        model->regressors[i] =
            candidate_fit(&(struct candidate){SVR, {1000, 0.01, 0.1}, SCALED},
                          &(struct subset){trials, (int)table.count, model->setting_count, i});

    double best_s = INFINITY;
    for (uint64_t seed = 0; seed < 7; seed++) {
        double started_s = host_now_s();
        struct population population =
            nsga2_search(&(struct problem){model->setting_count, 2, model->tried, miss, model},
                         (struct search_budget){100, 200, seed});
        best_s = lesser(best_s, host_now_s() - started_s);
        population_release(&population);
    }
    return json_pack("{sf sf sf sf}", "bead_search_s", best_s, "zdt1_igd", zdt_distance(1),
                     "zdt2_igd", zdt_distance(2), "zdt3_igd", zdt_distance(3));
}
