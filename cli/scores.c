#include "cli/scores.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "models/training/observed.h"
#include "twin/twin.h"

struct scored_run {
    struct score scores[OUTPUT_COUNT];
    struct error err; /* has text on failure */
};

struct scoring {
    const struct model *model;
    const struct job *job;
    char *const *paths;
    struct scored_run *runs;
};

/* A row's outputs belong to the latest tick, unless an earlier row gave it its own. */
static void score_rows(struct twin *twin, struct input_file *input, struct scored_run *run)
{
    struct prediction latest = {0};
    for (struct row row; input_next(input, &row, &run->err) == READ_ONE;) {
        if (twin_step(twin, &row.sample, &latest, &run->err) == TWIN_REFUSED) {
            input_fault(input, &run->err);
            return;
        }
        for (int i = 0; latest.is_settled && i < OUTPUT_COUNT; i++)
            if (!isnan(row.output[i])) {
                score_add(&run->scores[i], row.output[i], latest.row.output[i], latest.interval[i]);
                latest.row.output[i] = NAN;
            }
    }
}

static void score_run(void *context, int index)
{
    const struct scoring *scoring = context;
    const char *path = scoring->paths[index];
    struct scored_run *run = &scoring->runs[index];
    struct job job;
    struct input_file input = {0};
    char *job_path = job_path_of_run(path);
    const struct model *model = scoring->model;
    struct model *chosen = NULL;
    if (job_of_run(path, scoring->job, &job, &run->err) &&
        (model || (model = chosen = model_for_job(&job, &run->err))) &&
        model_check_job(model, &job, job_path, &run->err) &&
        open_input(&input, path, &job, &run->err)) {
        struct twin *twin = twin_create(model, &job);
        score_rows(twin, &input, run);
        twin_destroy(twin);
    }
    input_close(&input);
    model_destroy(chosen);
    free(job_path);
}

bool score_runs(const struct model *model, const struct job *job, char *const *paths, int count,
                int threads, struct score scores[OUTPUT_COUNT], struct error *err)
{
    struct scoring scoring = {model, job, paths, allocate((size_t)count, sizeof *scoring.runs)};
    struct thread_pool *thread_pool = thread_pool_create(threads);
    thread_pool_run(thread_pool, count, score_run, &scoring);
    thread_pool_destroy(thread_pool);

    bool ok = true;
    double scored = 0;
    for (int r = 0; ok && r < count; r++) {
        ok = !*scoring.runs[r].err.text;
        if (!ok)
            *err = scoring.runs[r].err;
        for (int i = 0; i < OUTPUT_COUNT; i++) {
            score_merge(&scores[i], &scoring.runs[r].scores[i]);
            scored += scoring.runs[r].scores[i].count;
        }
    }
    free(scoring.runs);
    return ok && (scored > 0 ||
                  refuse(err, "there is nothing to score: once the laser has been lit for 0.3 s, "
                              "no row has a true value of an output that the model predicts"));
}

static json_t *number(double value)
{
    return isfinite(value) ? json_real(round_to_decimals(value, 6)) : json_null();
}

static void print_as_json(FILE *file, const struct score scores[OUTPUT_COUNT])
{
    json_t *all = json_object();
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        struct figures f = score_figures(&scores[i]);
        if (f.count > 0)
            json_object_set_new(all, output_quantities[i].name,
                                json_pack("{sI so so so so so so}", "ticks", (json_int_t)f.count,
                                          "r2", number(f.r2), "rmse", number(f.rmse), "mae",
                                          number(f.mae), "mape_percent", number(f.mape_percent),
                                          "mean_error_percent", number(f.mean_error_percent),
                                          "coverage_percent", number(f.coverage_percent)));
    }
    print_json(file, all);
}

static void print_figure(FILE *file, double value, int width, int decimals, const char *unit)
{
    if (isfinite(value))
        fprintf(file, " %*.*f%s", width, decimals, value, unit);
    else
        fprintf(file, " %*s", width + (int)strlen(unit), "-");
}

void print_scores(FILE *file, const struct score *scores, bool as_json)
{
    if (as_json) {
        print_as_json(file, scores);
        return;
    }
    fprintf(file, "%-12s %9s %9s %9s %9s %8s %11s %12s\n", "output", "ticks", "R2", "RMSE", "MAE",
            "MAPE", "mean error", "in interval");
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        struct figures f = score_figures(&scores[i]);
        if (f.count == 0)
            continue;
        fprintf(file, "%-12s %9.0f", output_quantities[i].name, f.count);
        print_figure(file, f.r2, 9, 4, "");
        print_figure(file, f.rmse, 9, 3, "");
        print_figure(file, f.mae, 9, 3, "");
        print_figure(file, f.mape_percent, 6, 2, " %");
        print_figure(file, f.mean_error_percent, 9, 2, " %");
        print_figure(file, f.coverage_percent, 10, 1, " %");
        fputc('\n', file);
    }
}
