#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/beads/beads.h"
#include "cli/drawing/chart.h"
#include "models/beads/solver.h"
#include "proto/files/disk.h"

/* Of NAME or NAME=VALUE. `value` is set to the text after the =, or to NULL. Below zero on failure.
 */
static int column_of(const char *word, const char names[][PLAIN_NAME_SIZE], int count,
                     const char **value, struct error *err)
{
    const char *equals = strrchr(word, '=');
    char *name =
        allocate_text("%.*s", (int)(equals ? (size_t)(equals - word) : strlen(word)), word);
    int found = bead_name_find(name, names, count);
    const char *list[MOST_BEAD_SETTINGS + MOST_BEAD_OUTPUTS];
    char known[400];
    for (int i = 0; i < count; i++)
        list[i] = names[i];
    if (found < 0)
        error_set(err, true, "\"%s\" is not one of %s", name,
                  text_join(known, sizeof known, list, count));
    free(name);
    *value = equals ? equals + 1 : NULL;
    return found;
}

static bool add_goal(struct bead_question *question, int kind, const char *word, struct error *err)
{
    const struct bead_model *model = question->model;
    const char *value = NULL;
    struct goal goal = {
        kind, column_of(word, model->output_names, model->output_count, &value, err), NAN};
    if (goal.output < 0)
        return false;
    if (kind == GOAL_TARGET ? !value || !text_to_number(value, &goal.target) : value != NULL)
        return refuse(err, "\"%s\" should be %s", word,
                      kind == GOAL_TARGET ? "OUTPUT=NUMBER" : "an output's name alone");
    for (int i = 0; i < question->goal_count; i++)
        if (question->goals[i].output == goal.output)
            return refuse(err, "%s has two goals", model->output_names[goal.output]);
    question->goals[question->goal_count++] = goal;
    return true;
}

static bool add_bound(struct bead_question *question, const char *word, struct error *err)
{
    const struct bead_model *model = question->model;
    const char *value = NULL;
    int setting = column_of(word, model->setting_names, model->setting_count, &value, err);
    if (setting < 0)
        return false;
    struct range wanted = {NAN, NAN};
    if (value && text_to_number(value, &wanted.low))
        wanted.high = wanted.low;
    else if (!value || !text_to_range(value, &wanted))
        return refuse(err, "\"%s\" should be SETTING=NUMBER or SETTING=LOW:HIGH", word);
    struct range tried = model->tried[setting];
    question->bounds[setting] =
        (struct range){greater(wanted.low, tried.low), lesser(wanted.high, tried.high)};
    return question->bounds[setting].low <= question->bounds[setting].high ||
           refuse(err, "%s is outside the %g to %g that the trials covered", word, tried.low,
                  tried.high);
}

static bool write_solutions(FILE *file, const struct bead_model *model,
                            const struct solution *solutions, int count)
{
    for (int i = 0; i < model->setting_count; i++)
        put_heading(file, model->setting_names[i], "", i == 0);
    for (int i = 0; i < model->output_count; i++)
        put_heading(file, model->output_names[i], "", false);
    fputs(",feasible\n", file);
    for (const struct solution *solution = solutions; solution < solutions + count; solution++) {
        put_numbers(file, solution->settings, model->setting_count, true);
        put_numbers(file, solution->outputs, model->output_count, false);
        fprintf(file, ",%d\n", solution->is_feasible);
    }
    return true;
}

/* Each other setting, and then each output, against the first setting. */
static bool draw_solutions(FILE *file, const struct bead_model *model,
                           const struct solution *solutions, int count)
{
    enum { ACROSS = 2, WIDTH = 400, HEIGHT = 280 };
    int panels = model->setting_count - 1 + model->output_count;
    svg_begin(file, ACROSS * WIDTH, HEIGHT * ceil((double)panels / ACROSS));
    for (int panel = 0; panel < panels; panel++) {
        int output = panel + 1 - model->setting_count;
        struct chart chart = {file,
                              model->tried[0],
                              output < 0 ? model->tried[panel + 1] : EMPTY_RANGE,
                              WIDTH * (panel % ACROSS),
                              HEIGHT * floor((double)panel / ACROSS),
                              WIDTH,
                              HEIGHT};
        for (int i = 0; output >= 0 && i < 2 * count; i++)
            range_include(&chart.y, solutions[i / 2].outputs[output] * (i % 2 ? 0.95 : 1.05));
        chart_begin(&chart,
                    panel                    ? ""
                    : solutions->is_feasible ? "Settings that meet the goals"
                                             : "The nearest settings: the target is out of reach",
                    model->setting_names[0],
                    output < 0 ? model->setting_names[panel + 1] : model->output_names[output]);
        for (const struct solution *s = solutions; s < solutions + count; s++)
            chart_dot(&chart, s->settings[0],
                      output < 0 ? s->settings[panel + 1] : s->outputs[output], 4,
                      s->is_feasible ? "#1f5f8b" : "#c62828");
    }
    svg_end(file);
    return true;
}

static bool answer(const struct bead_question *question, const char *output_path,
                   const char *plot_path, struct error *err)
{
    int count = 0;
    struct solution *solutions = beads_solve(question, &count);
    struct output_file file;
    bool ok =
        output_open(&file, output_path, err) &&
        output_close(&file, write_solutions(file.stream, question->model, solutions, count), err) &&
        (!plot_path ||
         (output_open(&file, plot_path, err) &&
          output_close(&file, draw_solutions(file.stream, question->model, solutions, count),
                       err)));
    if (ok && !solutions->is_feasible)
        remark("the target is out of reach: the nearest settings, marked feasible 0, miss it by "
               "%.1f %%",
               100 * solutions->worst_error);
    free(solutions);
    return ok;
}

bool beads_solve_command(int argc, char **argv, struct error *err)
{
    struct bead_question question = {.most_solutions = 20, .seed = 1};
    struct words goals[GOAL_MAXIMUM + 1] = {0};
    struct words bounds = {0};
    const char *output_path = NULL;
    const char *plot_path = NULL;
    double tolerance_percent = 1;
    const struct option_spec options[] = {
        {"target", 't', "OUTPUT=VALUE", "A value to meet", option_word, &goals[GOAL_TARGET]},
        {"min", 0, "OUTPUT", "An output to make as small as the targets allow", option_word,
         &goals[GOAL_MINIMUM]},
        {"max", 0, "OUTPUT", "An output to make as large as they allow", option_word,
         &goals[GOAL_MAXIMUM]},
        {"bound", 0, "SETTING=LOW:HIGH", "Narrower than the range of the trials", option_word,
         &bounds},
        {"fix", 0, "SETTING=VALUE", "A setting that cannot change", option_word, &bounds},
        {"tolerance", 0, "PERCENT", "How near counts as meeting a target (1)", option_number,
         &tolerance_percent, ALLOWING(0.01, 100)},
        {"count", 'n', "ROWS", "At most this many solutions (20)", option_count,
         &question.most_solutions, ALLOWING(1, 100)},
        {"plot", 0, "FILE", "Also draw them, as SVG", option_text, &plot_path},
        OUTPUT_OPTION(&output_path),
        SEED_OPTION(&question.seed),
        {0}};
    struct operands operands =
        options_parse(&(struct usage){"MODEL",
                                      "Find a well-spread set of settings that meet the goals, "
                                      "best first. Each goal and bound may be repeated.\v"
                                      "Example:\n  meltwin beads solve beads.safetensors --target "
                                      "height_mm=2.5 --target width_mm=7",
                                      1, 1, options},
                      argc, argv);
    question.tolerance = tolerance_percent / 100;

    struct bead_model *model = bead_model_load(operands.at[0], err);
    if (!model)
        return false;
    question.model = model;
    memcpy(question.bounds, model->tried, sizeof question.bounds);
    bool ok = true;
    for (int kind = 0; kind < COUNT_OF(goals); kind++)
        for (int i = 0; ok && i < goals[kind].count; i++)
            ok = add_goal(&question, kind, goals[kind].at[i], err);
    for (int i = 0; ok && i < bounds.count; i++)
        ok = add_bound(&question, bounds.at[i], err);
    ok = ok &&
         (question.goal_count > 0 ||
          refuse(err, "there is no goal; give --target, --min or --max")) &&
         answer(&question, output_path, plot_path, err);
    bead_model_destroy(model);
    return ok;
}
