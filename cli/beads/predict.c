#include <stdlib.h>

#include "cli/beads/beads.h"
#include "models/beads/fitting/bead_table.h"
#include "models/training/score.h"
#include "proto/files/disk.h"

static void write_header(FILE *file, const struct bead_model *model)
{
    for (int i = 0; i < model->setting_count; i++)
        put_heading(file, model->setting_names[i], "", i == 0);
    for (int i = 0; i < model->output_count; i++)
        put_heading(file, model->output_names[i], "", false);
    for (int i = 0; i < model->output_count; i++) {
        put_heading(file, model->output_names[i], "_low", false);
        put_heading(file, model->output_names[i], "_high", false);
    }
    fputs(",in_range\n", file);
}

static bool write_predictions(FILE *file, const struct bead_model *model,
                              const struct bead_table *table)
{
    struct score scores[MOST_BEAD_OUTPUTS] = {0};
    size_t outside = 0;
    write_header(file, model);
    for (size_t row = 0; row < table->count; row++) {
        const struct trial *trial = &table->trials[row];
        double outputs[MOST_BEAD_OUTPUTS];
        for (int i = 0; i < model->output_count; i++)
            outputs[i] = bead_predict(model, i, trial->settings);
        put_numbers(file, trial->settings, model->setting_count, true);
        put_numbers(file, outputs, model->output_count, false);
        for (int i = 0; i < model->output_count; i++) {
            struct range interval = regressor_interval(&model->regressors[i], outputs[i]);
            put_numbers(file, (double[]){interval.low, interval.high}, 2, false);
            score_add(&scores[i], trial->outputs[i], outputs[i], interval);
        }
        bool is_inside = bead_settings_were_tried(model, trial->settings);
        fprintf(file, ",%d\n", is_inside);
        outside += !is_inside;
    }
    fflush(file);
    if (outside > 0)
        remark("%zu of the %zu rows are outside the range of the trials, and have in_range 0",
               outside, table->count);
    for (int i = 0; i < model->output_count; i++)
        if (scores[i].count > 0)
            remark("against the table's own %s, the MAPE is %.2f %%", model->output_names[i],
                   score_figures(&scores[i]).mape_percent);
    return true;
}

bool beads_predict(int argc, char **argv, struct error *err)
{
    const char *job_path = NULL;
    const char *output_path = NULL;
    const struct option_spec options[] = {
        OUTPUT_OPTION(&output_path), MAPPING_OPTION(&job_path), {0}};
    struct operands operands = options_parse(
        &(struct usage){
            "MODEL TABLE",
            "Predict the outputs, with 90 % intervals, for each row of settings in a table.\v"
            "Example:\n  meltwin beads predict beads.safetensors settings.csv",
            2, 2, options},
        argc, argv);

    struct job job;
    struct bead_table table = {0};
    struct output_file output;
    struct bead_model *model = bead_model_load(operands.at[0], err);
    bool ok = model && read_job(job_path, &job, err) &&
              bead_table_read_for(operands.at[1], &job.mapping, model, &table, err) &&
              output_open(&output, output_path, err) &&
              output_close(&output, write_predictions(output.stream, model, &table), err);
    bead_model_destroy(model);
    free(table.trials);
    return ok;
}
