#include "base/memory.h"
#include "cli/campaign.h"
#include "cli/scores.h"
#include "cli/train.h"
#include "proto/files/disk.h"

enum { BUILDS_PER_TEST_BUILD = 10, FEWEST_TEST_BUILDS = 5, MOST_TEST_BUILDS = 40 };

/* Simulates a plan, and lists its runs whether or not that succeeds. */
static bool simulate_runs(const struct plan *plan, const char *parent, int threads,
                          struct operands *runs, struct error *err)
{
    char *folder = allocate_text("%s/%s", parent, design_names[plan->design]);
    *runs = (struct operands){plan->builds, allocate((size_t)plan->builds, sizeof(char *))};
    for (int i = 0; i < runs->count; i++)
        runs->at[i] = campaign_run_path(&(struct campaign){*plan, folder}, i);
    bool ok = run_campaign(plan, folder, threads, err);
    free(folder);
    return ok;
}

static void release_runs(struct operands runs)
{
    for (int i = 0; i < runs.count; i++)
        free(runs.at[i]);
    free(runs.at);
}

bool command_learn(int argc, char **argv, struct error *err)
{
    struct fit_request request = fit_request_default();
    struct plan plan = default_plan();
    const char *job_path = NULL;
    const char *model_path = "model.safetensors";
    const char *folder = NULL;
    bool as_json = false;
    int threads = usable_cores();
    plan.builds = 300;
    const struct option_spec options[] = {JOB_OPTION(&job_path),
                                          MODEL_OUTPUT_OPTION(&model_path),
                                          {"runs", 0, "FOLDER",
                                           "Where the runs are kept (the model's name with .runs)",
                                           option_text, &folder},
                                          {"builds", 'n', "COUNT", "Builds to train on (300)",
                                           option_count, &plan.builds, ALLOWING(2, 1e5)},
                                          PLAN_OPTIONS(plan),
                                          FIT_OPTIONS(request),
                                          JSON_OPTION(&as_json),
                                          THREADS_OPTION(&threads),
                                          {0}};
    options_parse(&(struct usage){NULL,
                                  "Make a model for a job: simulate random builds, train on them, "
                                  "and score the model on builds of other shapes. Run again, it "
                                  "keeps the builds that it has simulated.\v"
                                  "Example:\n  meltwin learn --job steel.ini --power 400:2000 -o "
                                  "steel.safetensors",
                                  0, 0, options},
                  argc, argv);
    request.training.seed = plan.seed;
    if (!read_job(job_path, &plan.job, err))
        return false;
    struct plan test_plan = plan;
    test_plan.design = DESIGN_UNSEEN;
    test_plan.builds = (int)clamp(ceil((double)plan.builds / BUILDS_PER_TEST_BUILD),
                                  FEWEST_TEST_BUILDS, MOST_TEST_BUILDS);

    char *runs_folder = allocate_text(folder ? "%s" : "%s.runs", folder ? folder : model_path);
    struct operands training = {0};
    struct operands test = {0};
    struct model *model = NULL;
    struct score scores[OUTPUT_COUNT] = {0};
    bool ok = disk_make_folder(runs_folder, err) && output_check(model_path, err) &&
              simulate_runs(&plan, runs_folder, threads, &training, err) &&
              (model = train_and_save(request, &plan.job, training, threads, model_path, err)) &&
              simulate_runs(&test_plan, runs_folder, threads, &test, err) &&
              score_runs(model, &plan.job, test.at, test.count, threads, scores, err);
    if (ok) {
        remark("saved %s; its scores on %d builds of shapes that it has not seen follow",
               model_path, test.count);
        print_scores(stdout, scores, as_json);
    }
    model_destroy(model);
    release_runs(training);
    release_runs(test);
    free(runs_folder);
    return ok;
}
