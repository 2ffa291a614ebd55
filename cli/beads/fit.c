#include <stdlib.h>

#include "cli/beads/beads.h"
#include "cli/progress.h"
#include "models/beads/fitting/selection.h"
#include "proto/wire/json_body.h"

static json_t *json_from_figures(struct figures figures)
{
    return json_pack("{so so so}", "r2", json_from_number(figures.r2), "mae",
                     json_from_number(figures.mae), "mape_percent",
                     json_from_number(figures.mape_percent));
}

static json_t *json_from_selection(const struct selection *selection, const char *chosen)
{
    json_t *compared = json_object();
    for (int kind = 0; kind < REGRESSOR_KINDS; kind++)
        if (selection->kinds[kind].was_tried)
            json_object_set_new(compared, regressor_kind_names[kind],
                                json_from_figures(selection->kinds[kind].figures));
    return json_pack("{ss so so}", "chosen", chosen, "unseen", json_from_figures(selection->unseen),
                     "compared", compared);
}

static void print_figures(const char *mark, const char *what, struct figures figures)
{
    printf("%s %-52s %8.3f %9.4g %6.2f %%\n", mark, what, figures.r2, figures.mae,
           figures.mape_percent);
}

static void print_selection(const char *output, const struct selection *selection)
{
    printf("%-54s %8s %9s %8s\n", output, "R2", "MAE", "MAPE");
    for (int kind = 0; kind < REGRESSOR_KINDS; kind++) {
        char text[PLAIN_NAME_SIZE];
        if (!selection->kinds[kind].was_tried)
            continue;
        candidate_describe(&selection->kinds[kind].candidate, text, sizeof text);
        print_figures(kind == (int)selection->chosen ? "*" : " ", text,
                      selection->kinds[kind].figures);
    }
    print_figures("=", "expected error, on trials the choice did not see", selection->unseen);
    putchar('\n');
}

static void fit(struct bead_model *model, const struct bead_table *table, struct selecting how,
                bool as_json)
{
    json_t *report = json_object();
    how.thread_pool = thread_pool_create(usable_cores());
    for (int i = 0; i < model->output_count; i++) {
        struct progress progress = progress_begin(model->output_names[i]);
        how.context = &progress;
        struct selection selection = select_regressor(table, model->setting_count, i, &how);
        progress_end(&progress);
        model->regressors[i] = selection.regressor;
        candidate_describe(&selection.kinds[selection.chosen].candidate, model->kinds[i],
                           PLAIN_NAME_SIZE);
        json_object_set_new(report, model->output_names[i],
                            json_from_selection(&selection, model->kinds[i]));
        if (!as_json)
            print_selection(model->output_names[i], &selection);
    }
    thread_pool_destroy(how.thread_pool);
    if (as_json)
        print_json(stdout, json_incref(report));
    json_decref(report);
}

bool beads_fit(int argc, char **argv, struct error *err)
{
    static const char *const recipes[] = {"paper", NULL};
    struct selecting how = {.only_kind = -1, .progress = progress_show};
    const char *outputs = "height_mm,width_mm";
    const char *settings = NULL;
    const char *job_path = NULL;
    const char *model_path = "beads.safetensors";
    int recipe = -1;
    bool as_json = false;
    const struct option_spec options[] = {
        {"outputs", 0, "NAMES", "The columns of results (height_mm,width_mm)", option_text,
         &outputs},
        {"settings", 0, "NAMES", "The columns of settings (all of the others)", option_text,
         &settings},
        {"output", 'o', "MODEL", "Where to save it (beads.safetensors)", option_text, &model_path},
        {"kind", 0, "NAME", "Only ridge, lasso, gp, forest, xgboost or svr", option_choice,
         &how.only_kind, .words = regressor_kind_names},
        {"recipe", 0, "paper", "The paper's own SVR, to reproduce its figures; not for use",
         option_choice, &recipe, .words = recipes},
        MAPPING_OPTION(&job_path),
        JSON_OPTION(&as_json),
        {0}};
    struct operands operands = options_parse(
        &(struct usage){
            "TABLE",
            "Compare six regressors on a table of trials, leaving out whole levels of each "
            "setting in turn, and keep the best for each output.\v"
            "Example:\n  meltwin beads fit trials.csv --outputs height_mm,width_mm -o "
            "beads.safetensors",
            1, 1, options},
        argc, argv);
    how.only = recipe < 0 ? NULL : &paper_candidate;

    struct job job;
    struct bead_table table = {0};
    struct bead_model *model = bead_model_create();
    bool ok =
        read_job(job_path, &job, err) &&
        split_names(outputs, model->output_names, MOST_BEAD_OUTPUTS, &model->output_count, err) &&
        (model->output_count > 0 || refuse(err, "--outputs names no column")) &&
        split_names(settings, model->setting_names, MOST_BEAD_SETTINGS, &model->setting_count,
                    err) &&
        bead_table_read(operands.at[0], &job.mapping, model, &table, err);
    if (ok && *table.remark.text)
        remark("%s", table.remark.text);
    if (ok) {
        fit(model, &table, how, as_json);
        ok = bead_model_save(model, model_path, err);
    }
    bead_model_destroy(model);
    free(table.trials);
    return ok;
}
