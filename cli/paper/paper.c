#include "base/memory.h"
#include "cli/campaign.h"
#include "cli/drawing/chart.h"
#include "cli/paper/methods.h"
#include "models/training/score.h"
#include "proto/files/disk.h"
#include "proto/wire/json_body.h"

enum { FIGURES = 5, MOST_DOTS = 500 };

static const char *const figure_names[FIGURES] = {"r2", "rmse", "mae", "seconds", "memory_gb"};

/* Its Tables 4 to 7. */
static const double published[PAPER_OUTPUTS][METHOD_TWIN][FIGURES] = {
    {{0.852, 0.0550, 0.0382, 16.67, 0.747},
     {0.979, 0.0178, 0.0126, 238.60, 2.41},
     {0.983, 0.0153, 0.0101, 290.25, 5.24},
     {0.978, 0.0179, 0.0129, 189.30, 2.28}},
    {{0.698, 0.1031, 0.0629, 16.22, 0.269},
     {0.888, 0.0539, 0.0412, 76.23, 1.37},
     {0.902, 0.0501, 0.0369, 120.55, 2.65},
     {0.903, 0.0503, 0.0381, 67.75, 1.30}},
    {{0.752, 0.0963, 0.0762, 16.95, 0.371},
     {0.946, 0.0418, 0.0313, 86.26, 1.37},
     {0.952, 0.0399, 0.0293, 128.70, 2.65},
     {0.951, 0.04, 0.0291, 76.73, 1.30}},
    {{0.751, 0.0892, 0.0555, 20.20, 0.344},
     {0.871, 0.0479, 0.0360, 97.69, 1.44},
     {0.881, 0.0476, 0.0359, 120.19, 2.72},
     {0.885, 0.0420, 0.0293, 85.43, 1.37}},
};

enum { PAPER_EPOCHS = 100 };

static const char caveat[] =
    "The paper's data is not published. These runs were regenerated with meltwin's own solver, so\n"
    "the figures are like for like in method, not in data. RMSE and MAE are on outputs scaled "
    "from\n"
    "0 to 1. The three sizes come from one training, and from the predicted temperature.\n";

struct results {
    const struct paper_data *data;
    struct outcome *outcomes[METHODS];
};

static void figures_of(const struct results *results, enum output output, enum method method,
                       double figures[FIGURES])
{
    const struct outcome *outcome = results->outcomes[method];
    struct range range = paper_output_range(results->data, output);
    struct score score = {0};
    for (size_t row = 0; row < outcome->rows; row++)
        score_add(&score, results->data->rows[SPLIT_TEST][row].row.output[output],
                  outcome->predicted[output * outcome->rows + row], EMPTY_RANGE);
    struct figures scored = score_figures(&score);
    figures[0] = scored.r2;
    figures[1] = scored.rmse / (range.high - range.low);
    figures[2] = scored.mae / (range.high - range.low);
    figures[3] = outcome->seconds[output == PEAK_TEMP_C ? STAGE_TEMPERATURE : STAGE_SIZES];
    figures[4] = outcome->peak_mb / 1024;
}

static void print_table(const struct results *results)
{
    static const int decimals[FIGURES] = {4, 4, 4, 1, 3};
    fputs(caveat, stdout);
    for (int output = 0; output < PAPER_OUTPUTS; output++) {
        printf("\n%-12s", output_quantities[output].name);
        for (int i = 0; i < FIGURES; i++)
            printf(" %9s  (paper)", figure_names[i]);
        for (int method = 0; method < METHODS; method++) {
            double figures[FIGURES];
            figures_of(results, output, method, figures);
            printf("\n%-12s", method_names[method]);
            for (int i = 0; i < FIGURES && !isnan(figures[i]); i++)
                if (method == METHOD_TWIN)
                    printf(" %9.*f %8s", decimals[i], figures[i], "");
                else
                    printf(" %9.*f %8.*f", decimals[i], figures[i], decimals[i],
                           published[output][method][i]);
        }
        putchar('\n');
    }
}

static json_t *json_from_figures(const double figures[FIGURES])
{
    json_t *object = json_object();
    for (int i = 0; i < FIGURES; i++)
        json_object_set_new(object, figure_names[i], json_from_number(figures[i]));
    return object;
}

static void print_as_json(const struct results *results)
{
    json_t *all = json_pack("{ss}", "note", caveat);
    for (int output = 0; output < PAPER_OUTPUTS; output++) {
        json_t *methods = json_object();
        for (int method = 0; method < METHODS; method++) {
            double figures[FIGURES];
            figures_of(results, output, method, figures);
            json_t *entry = json_from_figures(figures);
            if (method != METHOD_TWIN)
                json_object_set_new(entry, "paper", json_from_figures(published[output][method]));
            json_object_set_new(methods, method_names[method], entry);
        }
        json_object_set_new(all, output_quantities[output].name, methods);
    }
    print_json(stdout, all);
}

static bool draw(FILE *file, const struct results *results)
{
    enum { SIDE = 250 };
    const struct paper_row *rows = results->data->rows[SPLIT_TEST];
    size_t count = results->data->counts[SPLIT_TEST];
    svg_begin(file, METHODS * SIDE, PAPER_OUTPUTS * SIDE);
    for (int output = 0; output < PAPER_OUTPUTS; output++)
        for (int method = 0; method < METHODS; method++) {
            struct range range = paper_output_range(results->data, output);
            struct chart chart = {file, range, range, method * SIDE, output * SIDE, SIDE, SIDE};
            char *truth = allocate_text("true %s", output_quantities[output].name);
            chart_begin(&chart, method_names[method], truth, "predicted");
            for (size_t row = 0; row < count; row += count / MOST_DOTS + 1)
                chart_dot(&chart, rows[row].row.output[output],
                          results->outcomes[method]->predicted[(size_t)output * count + row], 1.5,
                          "#1f5f8b");
            chart_line(&chart, (double[]){range.low, range.high}, (double[]){range.low, range.high},
                       2, 1, "#c62828");
            free(truth);
        }
    svg_end(file);
    return true;
}

static bool read_runs(struct paper_data *data, const struct campaign *campaign, struct error *err)
{
    struct model *model = model_load(NULL, err);
    bool ok = model && run_campaign(&campaign->plan, campaign->folder, usable_cores(), err);
    for (int run = 1; ok && run <= PAPER_RUNS; run++) {
        char *path = campaign_run_path(campaign, run - 1);
        ok = paper_add_run(data, run, path, model, err);
        free(path);
    }
    model_destroy(model);
    return ok && ((data->counts[SPLIT_TRAINING] && data->counts[SPLIT_TEST]) ||
                  refuse(err, "the runs in %s have no pool", campaign->folder));
}

bool command_paper(int argc, char **argv, struct error *err)
{
    struct campaign campaign = {{DESIGN_PAPER, job_default(), .builds = PAPER_RUNS}, "paper"};
    int epochs = PAPER_EPOCHS;
    bool as_json = false;
    const struct option_spec options[] = {
        {"output", 'o', "FOLDER", "For the runs and the plot (paper)", option_text,
         &campaign.folder},
        {"epochs", 0, "COUNT",
         "Fewer than the paper's 100, and XGBoost's rounds in proportion, for a quick look",
         option_count, &epochs, ALLOWING(1, 1000)},
        JSON_OPTION(&as_json),
        {0}};
    options_parse(
        &(struct usage){NULL,
                        "Reproduce the comparison in \"A Robust Recurrent Neural Networks-Based "
                        "Surrogate Model for "
                        "Thermal History and Melt Pool Characteristics in Directed Energy "
                        "Deposition\", on its 27 runs "
                        "as our solver makes them, with the built-in model beside its four.\v"
                        "Example:\n  meltwin paper -o paper",
                        0, 0, options},
        argc, argv);

    struct paper_data data = {0};
    struct results results = {&data};
    struct output_file plot;
    char *plot_path = allocate_text("%s/predicted-against-true.svg", campaign.folder);
    bool ok = read_runs(&data, &campaign, err);
    for (int method = 0; ok && method < METHODS; method++)
        ok = (results.outcomes[method] =
                  method_run(method, &data, (double)epochs / PAPER_EPOCHS, err));
    if (ok)
        (as_json ? print_as_json : print_table)(&results);
    if (ok && epochs != PAPER_EPOCHS)
        remark("these were trained for %d epochs, and the paper's for %d", epochs, PAPER_EPOCHS);
    ok = ok && output_open(&plot, plot_path, err) &&
         output_close(&plot, draw(plot.stream, &results), err);
    if (ok)
        remark("drew %s", plot_path);
    for (int method = 0; method < METHODS; method++)
        outcome_destroy(results.outcomes[method]);
    paper_data_release(&data);
    free(plot_path);
    return ok;
}
