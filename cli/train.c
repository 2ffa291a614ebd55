#include "cli/train.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "cli/progress.h"
#include "proto/files/disk.h"

static bool read_choices(const struct option_spec *spec, const char *text, option_reader *read,
                         struct error *err)
{
    struct choices *choices = spec->target;
    char *list = allocate_text("%s", text);
    bool is_whole = read != option_number;
    bool ok = true;
    choices->count = 0;
    for (char *rest = list; ok && rest; choices->count++) {
        int whole = 0;
        struct option_spec one = *spec;
        one.target = is_whole ? (void *)&whole : &choices->at[choices->count];
        ok = (choices->count < MOST_CHOICES || refuse(err, "at most %d values", MOST_CHOICES)) &&
             read(&one, strsep(&rest, ","), err);
        if (ok && is_whole)
            choices->at[choices->count] = whole;
    }
    free(list);
    return ok;
}

bool option_words(const struct option_spec *spec, const char *text, struct error *err)
{
    return read_choices(spec, text, option_choice, err);
}

bool option_counts(const struct option_spec *spec, const char *text, struct error *err)
{
    return read_choices(spec, text, option_count, err);
}

bool option_numbers(const struct option_spec *spec, const char *text, struct error *err)
{
    return read_choices(spec, text, option_number, err);
}

static void report(const struct network_shape *shape, const struct training *training,
                   struct training_result result)
{
    struct progress *progress = training->context;
    progress_end(progress);
    *progress = progress_begin(progress->what);
    remark("%s, %d x %d units, rate %g, dropout %g: loss %.5f on the held-out runs after %d epochs",
           network_kind_names[shape->kind], shape->layers, shape->units, training->learning_rate,
           training->dropout, result.validation_loss, result.epochs);
}

struct model *train_and_save(struct fit_request request, const struct job *job,
                             struct operands runs, int threads, const char *model_path,
                             struct error *err)
{
    struct job usual = job_default();
    struct thread_pool *thread_pool = thread_pool_create(threads);
    struct observed_run *observed =
        observe_runs(runs.at, runs.count,
                     (struct observing){job ? job : &usual, request.with_field, thread_pool}, err);
    struct progress progress = progress_begin("training");
    request.training.thread_pool = thread_pool;
    request.training.progress = progress_show;
    request.training.context = &progress;
    request.report = report;
    struct model *model = observed ? fit_model(&request, job, observed, runs.count, err) : NULL;
    observed_runs_destroy(observed, runs.count);
    thread_pool_destroy(thread_pool);
    if (model && model_save(model, model_path, err))
        return model;
    model_destroy(model);
    return NULL;
}

bool command_train(int argc, char **argv, struct error *err)
{
    struct fit_request request = fit_request_default();
    const char *job_path = NULL;
    const char *model_path = "model.safetensors";
    bool without_field = false;
    int threads = usable_cores();
    const struct option_spec options[] = {JOB_OPTION(&job_path),
                                          MODEL_OUTPUT_OPTION(&model_path),
                                          FIT_OPTIONS(request),
                                          {"no-field", 0, NULL,
                                           "Use only power and motion, not the heat field",
                                           option_flag, &without_field},
                                          SEED_OPTION(&request.training.seed),
                                          THREADS_OPTION(&threads),
                                          {0}};
    struct operands runs = options_parse(
        &(struct usage){"RUN...",
                        "Train a network on runs, holding a tenth of them out. The job of NAME.csv "
                        "is NAME.ini, if that exists. Give a LIST with commas to try each value "
                        "and keep the best.\v"
                        "Example:\n  meltwin train runs/*.csv --units 48,64 -o model.safetensors",
                        1, INT_MAX, options},
        argc, argv);
    request.with_field = !without_field;

    struct job job;
    if (!read_job(job_path, &job, err) || !output_check(model_path, err))
        return false;
    struct model *model =
        train_and_save(request, job_path ? &job : NULL, runs, threads, model_path, err);
    bool ok = model != NULL;
    model_destroy(model);
    return ok;
}
