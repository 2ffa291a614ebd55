#include <limits.h>

#include "cli/scores.h"
#include "proto/files/disk.h"

bool command_evaluate(int argc, char **argv, struct error *err)
{
    const char *job_path = NULL;
    const char *model_path = NULL;
    const char *output_path = NULL;
    bool as_json = false;
    int threads = usable_cores();
    const struct option_spec options[] = {JOB_OPTION(&job_path),       MODEL_OPTION(&model_path),
                                          OUTPUT_OPTION(&output_path), JSON_OPTION(&as_json),
                                          THREADS_OPTION(&threads),    {0}};
    struct operands runs = options_parse(
        &(struct usage){"RUN...",
                        "Score a model against the true outputs in runs, on ticks where the laser "
                        "has been lit for 0.3 s. The job of NAME.csv is NAME.ini, if that exists.\v"
                        "Example:\n  meltwin evaluate --model steel.safetensors unseen/*.csv",
                        1, INT_MAX, options},
        argc, argv);

    struct job job;
    struct score scores[OUTPUT_COUNT] = {0};
    struct output_file output;
    struct model *model = model_load_with_job(model_path, job_path, &job, err);
    bool ok =
        model &&
        score_runs(model_path ? model : NULL, &job, runs.at, runs.count, threads, scores, err) &&
        output_open(&output, output_path, err);
    if (ok) {
        print_scores(output.stream, scores, as_json);
        ok = output_close(&output, true, err);
    }
    model_destroy(model);
    return ok;
}
