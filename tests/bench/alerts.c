/* How soon faults are alerted, and how often clean builds are, on random builds of the plant. */
#include <string.h>

#include "base/memory.h"
#include "sim/campaign/build.h"
#include "tests/bench/bench.h"
#include "tests/support/loop.h"

enum {
    CLEAN_BUILDS = 64,
    LOSS_TRIALS = 100,
    FOULING_TRIALS = 2,
    TRIALS = CLEAN_BUILDS + LOSS_TRIALS + FOULING_TRIALS
};

struct trial_result {
    double seconds, delay_s;
    int false_alerts;
    bool was_doubted;
};

struct trials {
    const struct model *model;
    struct trial_result results[TRIALS];
};

/* Each of: absorptivity high or low, and the pyrometer declared, undeclared, or undeclared and 200
 * C low. */
static struct loop loop_for(const struct model *model, const struct build *build, int index)
{
    struct loop loop = loop_default(model, &build->path);
    loop.job = build->job;
    loop.plant.seed = index;
    loop.plant.absorptivity_scale = index % 2 ? 1.1 : 0.9;
    loop.plant.offset_c = index / 2 % 4 == 3 ? -200 : 0;
    if (index / 2 % 2 == 0)
        declare_pyrometer(&loop);
    return loop;
}

/* The first moment after the baseline at which the laser stays lit, and ends the path soon after.
 */
static double cut_at_a_lit_stretch(struct path *path)
{
    struct path_cursor cursor = {path};
    int lit_ticks = 0;
    int all_lit_ticks = 0;
    for (long tick = 0; !path_is_at_end(&cursor); tick++) {
        path_skip_to(&cursor, tick_time_s(tick));
        bool is_lit = path_sample(&cursor).input[POWER_W] > 0;
        lit_ticks = is_lit ? lit_ticks + 1 : 0;
        all_lit_ticks += lit_ticks > SETTLING_TICKS;
        if (lit_ticks > TICKS_PER_S && all_lit_ticks > 7 * TICKS_PER_S) {
            path->count = cursor.point + 2;
            return cursor.t_s - 0.55;
        }
    }
    return NAN;
}

/* Lack of fusion and its like are true of these builds, whose settings are random. */
static int false_alerts_in(const struct loop_result *result)
{
    int count = 0;
    for (int i = 0; i < result->raised_count; i++)
        count += !strstr("lack_of_fusion overheating vaporisation", result->raised[i].name);
    return count;
}

static void run_trial(void *context, int index)
{
    struct trials *trials = context;
    struct trial_result *result = &trials->results[index];
    struct build build = build_of(
        &(struct plan){DESIGN_RANDOM, job_default(), 606, TRIALS, {300, 900}, {3, 10}}, index);
    bool is_fouling = index < FOULING_TRIALS;
    bool is_clean = !is_fouling && index < FOULING_TRIALS + CLEAN_BUILDS;
    if (is_fouling) {
        path_release(&build.path);
        build = (struct build){.job = job_default(), .path = box_path(100, 400)};
    }
    struct loop loop = loop_for(trials->model, &build, is_fouling ? 3 * index : index);
    double fault_s = is_fouling ? 0 : is_clean ? NAN : cut_at_a_lit_stretch(&build.path);
    loop.plant.faults[is_fouling ? FAULT_FOULING : FAULT_LOSS].from_s = fault_s;
    loop.plant.faults[is_fouling ? FAULT_FOULING : FAULT_LOSS].amount = is_fouling ? 0.01 : 0.15;
    if (is_clean || !isnan(fault_s)) {
        struct loop_result ran = loop_run(&loop);
        double raised_s =
            fmin(first_raised_s(&ran, "step"),
                 fmin(first_raised_s(&ran, "drift"), first_raised_s(&ran, "calibration")));
        *result = (struct trial_result){
            path_end(&build.path).t_s, isnan(raised_s) ? 1e6 : raised_s - fault_s,
            false_alerts_in(&ran), !isnan(first_raised_s(&ran, "doubtful"))};
    }
    path_release(&build.path);
}

json_t *measure_alerts(char **arguments)
{
    static struct trials trials;
    struct error err;
    trials.model = model_load(NULL, &err);
    thread_pool_run(thread_pool_create(usable_cores()), TRIALS, run_trial, &trials);

    json_t *fouling_s = json_array();
    json_t *loss_s = json_array();
    double clean_s = 0;
    int false_alerts = 0;
    int doubted = 0;
    for (int i = 0; i < TRIALS; i++) {
        const struct trial_result *result = &trials.results[i];
        if (i >= FOULING_TRIALS && i < FOULING_TRIALS + CLEAN_BUILDS) {
            clean_s += result->seconds;
            false_alerts += result->false_alerts;
            doubted += result->was_doubted;
        } else if (result->seconds > 0) {
            json_array_append_new(i < FOULING_TRIALS ? fouling_s : loss_s,
                                  json_real(result->delay_s));
        }
    }
    return json_pack("{so so sf si si}", "fouling_s", fouling_s, "loss_s", loss_s, "clean_s",
                     clean_s, "false_alerts", false_alerts, "doubted", doubted);
}
