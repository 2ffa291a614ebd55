#include "sim/campaign/campaign.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "proto/files/disk.h"
#include "proto/files/run.h"
#include "sim/campaign/cluster.h"
#include "sim/simulation.h"

enum { NO_BUILD = -1, LARGEST_JOB_BYTES = 1 << 20 };

struct task {
    int index;
    double work;
};

struct queue {
    const struct campaign *campaign;
    pthread_mutex_t lock;
    struct task *tasks;
    int count, next;
    double *work, done, total;
    bool failed;
    struct error *err;
};

static char *file_path(const struct campaign *campaign, const struct build *build,
                       const char *ending)
{
    return allocate_text("%s/%s.%s", campaign->folder, build->name, ending);
}

char *campaign_run_path(const struct campaign *campaign, int index)
{
    struct build build = build_of(&campaign->plan, index);
    path_release(&build.path);
    return file_path(campaign, &build, "csv");
}

/* It names all that the run depends on, so that a run from another campaign is not taken for it. */
static char *job_file_text(const struct plan *plan, const struct build *build)
{
    char *job = job_text(&build->job);
    char *text = plan->design == DESIGN_PAPER
                     ? allocate_text("; The job of %s.\n\n%s", build->name, job)
                     : allocate_text("; The job of %s: seed %d, %g to %g W, %g to %g mm/s.\n\n%s",
                                     build->name, plan->seed, plan->power_w.low, plan->power_w.high,
                                     plan->speed_mm_s.low, plan->speed_mm_s.high, job);
    free(job);
    return text;
}

static bool prepare(const struct campaign *campaign, const struct build *build, bool *is_done,
                    struct error *err)
{
    if (!simulation_check(&build->job, &build->path, err))
        return failed_at(err, "%s", build->name);
    char *run_path = file_path(campaign, build, "csv");
    char *job_path = file_path(campaign, build, "ini");
    char *text = job_file_text(&campaign->plan, build);
    *is_done = access(run_path, F_OK) == 0;
    char *saved = *is_done ? disk_read_text(job_path, LARGEST_JOB_BYTES, err) : NULL;
    bool ok = *is_done ? (saved && strcmp(saved, text) == 0) ||
                             refuse(err,
                                    "%s is from a campaign with another job, seed or range; "
                                    "choose another folder",
                                    run_path)
                       : disk_write_text(job_path, text, err);
    free(saved);
    free(text);
    free(job_path);
    free(run_path);
    return ok;
}

static int longest_first(const void *a, const void *b)
{
    double difference = ((const struct task *)b)->work - ((const struct task *)a)->work;
    return (difference > 0) - (difference < 0);
}

static bool fill_queue(struct queue *queue, struct error *err)
{
    const struct plan *plan = &queue->campaign->plan;
    bool ok = disk_make_folder(queue->campaign->folder, err);
    for (int index = 0; ok && index < plan->builds; index++) {
        struct build build = build_of(plan, index);
        bool is_done = false;
        ok = prepare(queue->campaign, &build, &is_done, err);
        if (!is_done) {
            queue->work[index] = path_summarise(&build.path).on_time_s;
            queue->total += queue->work[index];
            queue->tasks[queue->count++] = (struct task){index, queue->work[index]};
        }
        path_release(&build.path);
    }
    qsort(queue->tasks, (size_t)queue->count, sizeof *queue->tasks, longest_first);
    return ok;
}

/* The text of a run file. */
static char *simulate(const struct plan *plan, int index)
{
    struct build build = build_of(plan, index);
    struct simulation simulation = simulation_of(&build.job, &build.path, NULL);
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    run_write_header(file, pool_layout);
    for (struct row row; simulation_next(&simulation, &row);)
        run_write_row(file, pool_layout, &row);
    fclose(file);
    simulation_release(&simulation);
    path_release(&build.path);
    return text;
}

/* Saves a finished run, if there is one, and returns the next build to simulate. */
static int exchange(void *context, int finished, const char *run)
{
    struct queue *queue = context;
    const struct campaign *campaign = queue->campaign;
    pthread_mutex_lock(&queue->lock);
    if (finished != NO_BUILD && !queue->failed) {
        char *path = campaign_run_path(campaign, finished);
        queue->failed = !disk_write_text(path, run, queue->err);
        free(path);
        queue->done += queue->work[finished];
    }
    campaign->progress(campaign->context, queue->done, queue->total);
    bool has_more = !queue->failed && queue->next < queue->count;
    int next = has_more ? queue->tasks[queue->next++].index : NO_BUILD;
    pthread_mutex_unlock(&queue->lock);
    return next;
}

static void work_through(const struct plan *plan, cluster_exchange *trade, void *context)
{
    for (int index = trade(context, NO_BUILD, ""); index != NO_BUILD;) {
        char *run = simulate(plan, index);
        index = trade(context, index, run);
        free(run);
    }
}

static void work_or_serve(void *context, int task)
{
    struct queue *queue = context;
    if (task == 0)
        cluster_serve(exchange, queue);
    else
        work_through(&queue->campaign->plan, exchange, queue);
}

bool campaign_run(const struct campaign *campaign, struct error *err)
{
    struct plan plan = campaign->plan;
    struct queue queue = {
        .campaign = campaign,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .tasks = allocate((size_t)plan.builds, sizeof *queue.tasks),
        .work = allocate((size_t)plan.builds, sizeof *queue.work),
        .err = err,
    };
    queue.failed = !fill_queue(&queue, err);
    cluster_share(&plan, sizeof plan);
    struct thread_pool *thread_pool = thread_pool_create(campaign->threads + 1);
    thread_pool_run(thread_pool, campaign->threads + 1, work_or_serve, &queue);
    thread_pool_destroy(thread_pool);
    free(queue.tasks);
    free(queue.work);
    return !queue.failed;
}

void campaign_assist(void)
{
    struct plan plan;
    cluster_share(&plan, sizeof plan);
    work_through(&plan, cluster_ask, NULL);
}
