#include "cli/campaign.h"

#include "base/thread_pool.h"
#include "cli/progress.h"
#include "sim/campaign/cluster.h"

struct plan default_plan(void)
{
    return (struct plan){.seed = 1, .builds = 100, .power_w = {150, 1200}, .speed_mm_s = {2, 15}};
}

bool run_campaign(const struct plan *plan, const char *folder, int threads, struct error *err)
{
    struct progress progress = progress_begin("simulating");
    bool ok =
        campaign_run(&(struct campaign){*plan, folder, threads, progress_show, &progress}, err);
    progress_end(&progress);
    return ok;
}

bool command_campaign(int argc, char **argv, struct error *err)
{
    bool is_first = true;
    if (!cluster_join(&is_first, err))
        return false;
    if (!is_first) {
        campaign_assist();
        cluster_leave();
        return true;
    }
    struct plan plan = default_plan();
    const char *job_path = NULL;
    const char *folder = "runs";
    int design = DESIGN_RANDOM;
    int threads = cluster_size() > 1 ? 1 : usable_cores();
    const struct option_spec options[] = {
        JOB_OPTION(&job_path),
        {"output", 'o', "FOLDER", "Where the runs go (runs)", option_text, &folder},
        {"design", 0, "NAME",
         "random: shapes to train on (the default); validation: others, to choose settings by; "
         "unseen: yet others, to test on; paper: the 27 runs of the paper",
         option_choice, &design, .words = design_names},
        {"builds", 'n', "COUNT", "How many random builds (100)", option_count, &plan.builds,
         ALLOWING(1, 1e5)},
        PLAN_OPTIONS(plan),
        THREADS_OPTION(&threads),
        {0}};
    options_parse(&(struct usage){NULL,
                                  "Simulate many builds into a folder, each as a run and its job. "
                                  "Run it again to resume. Under mpirun, each rank is a worker.\v"
                                  "Example:\n  meltwin campaign --job steel.ini -n 200 -o runs",
                                  0, 0, options},
                  argc, argv);
    plan.design = design;
    if (design == DESIGN_PAPER)
        plan.builds = PAPER_RUNS;

    /* On failure the other ranks may still be waiting. Leaving them makes mpirun end them. */
    if (!read_job(job_path, &plan.job, err) || !run_campaign(&plan, folder, threads, err))
        return false;
    cluster_leave();
    return true;
}
