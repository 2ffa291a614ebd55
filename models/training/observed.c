#include "models/training/observed.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "proto/files/run.h"

char *job_path_of_run(const char *run_path)
{
    const char *dot = strrchr(run_path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - run_path) : strlen(run_path);
    return allocate_text("%.*s.ini", (int)stem, run_path);
}

bool job_of_run(const char *run_path, const struct job *fallback, struct job *job,
                struct error *err)
{
    char *job_path = job_path_of_run(run_path);
    bool has_own = access(job_path, F_OK) == 0;
    *job = has_own ? job_of_process(fallback) : *fallback;
    bool ok = !has_own || job_amend(job_path, job, err);
    free(job_path);
    return ok;
}

/* A row's outputs belong to the latest tick, unless an earlier row gave it its own. */
static void take_ticks(struct observed_run *run, struct observer *observer, const struct row *row,
                       bool *is_resting)
{
    for (struct observation seen = {0}; observer_next(observer, &seen);) {
        if (!seen.is_resting) {
            run->ticks = make_room(run->ticks, &run->capacity, run->count + 1, sizeof *run->ticks);
            struct observed_tick *tick = &run->ticks[run->count++];
            *tick = (struct observed_tick){.outputs = {NAN, NAN, NAN, NAN},
                                           .is_settled = seen.is_settled,
                                           .starts_episode = *is_resting};
            memcpy(tick->features, seen.features, sizeof tick->features);
        }
        *is_resting = seen.is_resting;
    }
    for (int i = 0; !*is_resting && i < POOL_OUTPUTS; i++) {
        float *output = &run->ticks[run->count - 1].outputs[i];
        if (isnan(*output))
            *output = (float)row->output[i];
    }
}

/* A sensor that fails writes a number such as 65535, and a few of those would spoil a fit. */
static bool check_outputs(const struct observed_run *run, const struct row *row, struct error *err)
{
    const struct job *job = &run->job;
    double field_c = run->count ? run->ticks[run->count - 1].features[FEATURE_FIELD_OUTPUTS] : 0;
    for (int i = 0; i < POOL_OUTPUTS; i++)
        if (row->output[i] > (output_is(i, KIND_TEMPERATURE)
                                  ? 3 * greater(job->material.boiling_c, field_c)
                                  : 200 * job->beam.half_width_mm))
            return refuse(err, "%s is %g, which no pool reaches; empty the cell if it is a fault",
                          output_quantities[i].name, row->output[i]);
    return true;
}

static void observe_rows(struct observed_run *run, struct run_reader *reader, bool with_field)
{
    struct observer observer = observer_of(&run->job, with_field ? FIELD_FOR_FEATURES : NO_FIELD);
    bool is_resting = true;
    for (struct row row; run_next(reader, &row, &run->err) == READ_ONE;) {
        if (!check_outputs(run, &row, &run->err) ||
            !observer_feed(&observer, &row.sample, &run->err)) {
            run_fault(reader, &run->err);
            break;
        }
        take_ticks(run, &observer, &row, &is_resting);
    }
    observer_release(&observer);
}

struct batch {
    struct observed_run *runs;
    struct observing how;
};

static void observe_run(void *context, int index)
{
    const struct batch *batch = context;
    struct observed_run *run = &batch->runs[index];
    struct lines lines = {0};
    struct run_reader reader = {0};
    if (job_of_run(run->path, batch->how.fallback_job, &run->job, &run->err) &&
        field_can_solve(&run->job, feature_resolution(&run->job), &run->err) &&
        lines_open(&lines, run->path, &run->err) &&
        run_begin(&reader, &lines, &run->job.mapping, &run->err))
        observe_rows(run, &reader, batch->how.with_field);
    run_release(&reader);
    lines_close(&lines);
}

struct observed_run *observe_runs(char *const *paths, int count, struct observing how,
                                  struct error *err)
{
    struct batch batch = {allocate((size_t)count, sizeof *batch.runs), how};
    for (int i = 0; i < count; i++)
        batch.runs[i].path = paths[i];
    thread_pool_run(how.thread_pool, count, observe_run, &batch);
    for (int i = 0; i < count; i++)
        if (*batch.runs[i].err.text) {
            *err = batch.runs[i].err;
            observed_runs_destroy(batch.runs, count);
            return NULL;
        }
    return batch.runs;
}

void observed_runs_destroy(struct observed_run *runs, int count)
{
    for (int i = 0; runs && i < count; i++)
        free(runs[i].ticks);
    free(runs);
}
