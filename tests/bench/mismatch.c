/* The armed twin on plants that absorb more or less than its job says. */
#include "base/memory.h"
#include "proto/wire/json_body.h"
#include "tests/bench/bench.h"
#include "tests/support/loop.h"

enum { PARTS = 2, SEEDS = 2 };

static const double scales[] = {0.3, 0.65, 0.75, 0.9, 1.1, 1.25, 1.4};

static struct loop_result trials[COUNT_OF(scales)][PARTS * SEEDS];

static void run_trial(void *context, int index)
{
    int run = index % (PARTS * SEEDS);
    struct path path = run % PARTS ? box_path(8, 600) : wall_path(14, 600);
    struct loop loop = loop_default(context, &path);
    loop.plant.absorptivity_scale = scales[index / (PARTS * SEEDS)];
    loop.plant.seed = 10 + run;
    loop.is_armed = loop.settings.may_exceed_program = true;
    loop.settings.target[DEPTH_MM] = 1.2;
    declare_pyrometer(&loop);
    trials[index / (PARTS * SEEDS)][run] = loop_run(&loop);
    path_release(&path);
}

json_t *measure_mismatch(char **arguments)
{
    struct error err;
    thread_pool_run(thread_pool_create(usable_cores()), COUNT_OF(scales) * PARTS * SEEDS, run_trial,
                    model_load(NULL, &err));
    json_t *results = json_array();
    for (int i = 0; i < COUNT_OF(scales); i++)
        for (const struct loop_result *t = trials[i]; t < trials[i] + PARTS * SEEDS; t++)
            json_array_append_new(results,
                                  json_pack("{sf sf so}", "scale", scales[i], "rms_mm",
                                            t->rms_depth_error_mm, "disarmed_s",
                                            json_from_number(first_raised_s(t, "disarmed"))));
    return results;
}
