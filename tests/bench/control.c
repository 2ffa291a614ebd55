/* The twin's loop against the best constant power and a tuned PI loop, on the fine solver. */
#include "base/memory.h"
#include "cli/drawing/chart.h"
#include "tests/bench/bench.h"
#include "tests/support/loop.h"
#include "twin/control/planner.h"

enum { PARTS = 2, SCALES = 2, SEEDS = 3, CONTROLS = 3, PLOTTED = 1300 };

static const double scales[SCALES] = {0.9, 1.1};

struct trace {
    double t_s[PLOTTED], depth_mm[PLOTTED];
    int ticks, lit_ticks;
};

struct contest {
    const struct model *model;
    int part;
    double scale;
    double constant_w, rms_mm[CONTROLS], worst_twin_mm;
    struct pi_loop pi;
    struct trace traces[CONTROLS];
};

static struct path part_path(int part, double power_w)
{
    return part == 0 ? wall_path(14, power_w) : box_path(8, power_w);
}

static void record(void *context, const struct row *row, const struct machine *machine)
{
    struct trace *trace = context;
    int at = trace->ticks++ / 5;
    trace->lit_ticks = row->sample.input[POWER_W] > 0 ? trace->lit_ticks + 1 : 0;
    if (at < PLOTTED) {
        trace->t_s[at] = row->sample.input[T_S];
        trace->depth_mm[at] = trace->lit_ticks > SETTLING_TICKS ? row->output[DEPTH_MM] : NAN;
    }
}

/* Control 0 is constant power, 1 the PI loop, and 2 the twin. */
static double run(struct contest *contest, int control, int seed, bool records)
{
    struct path path = part_path(contest->part, control == 0 ? contest->constant_w : 500);
    struct loop loop = loop_default(contest->model, &path);
    loop.plant.absorptivity_scale = contest->scale;
    loop.plant.seed = seed;
    loop.has_no_twin = control < 2;
    loop.is_armed = control == 2;
    loop.pi = control == 1 ? &contest->pi : NULL;
    loop.settings.target[DEPTH_MM] = 1.2;
    loop.on_row = records ? record : NULL;
    loop.context = &contest->traces[control];
    declare_pyrometer(&loop);
    double rms_mm = loop_run(&loop).rms_depth_error_mm;
    path_release(&path);
    return rms_mm;
}

/* Walks one value downhill, with a step that halves at each turn. */
static double tune(struct contest *contest, int control, double *value, double step, int trials,
                   double best)
{
    for (int trial = 0; trial < trials; trial++) {
        *value += step;
        double rms_mm = *value >= 0 ? run(contest, control, 0, false) : INFINITY;
        if (rms_mm >= best) {
            *value -= step;
            step /= -2;
        }
        best = lesser(best, rms_mm);
    }
    return best;
}

/* The peers are tuned for this very part and absorptivity, which the twin is not told. */
static void hold_contest(void *context, int index)
{
    struct contest *contest = (struct contest *)context + index;
    contest->constant_w = (contest->part ? 330 : 290) / contest->scale;
    contest->pi = (struct pi_loop){1750, 0.3, 4};
    tune(contest, 0, &contest->constant_w, 20, 6, run(contest, 0, 0, false));
    double best = tune(contest, 1, &contest->pi.set_c, 30, 6, run(contest, 1, 0, false));
    best = tune(contest, 1, &contest->pi.integral_w_ks, -3, 4, best);
    best = tune(contest, 1, &contest->pi.proportional_w_k, 0.4, 4, best);
    tune(contest, 1, &contest->pi.set_c, -10, 3, best);
    for (int control = 0; control < CONTROLS; control++)
        for (int seed = 1; seed <= (control ? SEEDS : 1); seed++) {
            double rms_mm = run(contest, control, seed, seed == 1);
            contest->rms_mm[control] += (rms_mm - contest->rms_mm[control]) / seed;
            contest->worst_twin_mm = control == 2 ? greater(contest->worst_twin_mm, rms_mm) : 0;
        }
}

static void draw(const struct contest *contest, const char *path)
{
    static const char *const names[CONTROLS] = {"best constant power", "tuned PI on the pyrometer",
                                                "meltwin"};
    static const char *const colours[CONTROLS] = {"#8b959f", "#c77700", "#1f5f8b"};
    FILE *file = fopen(path, "w");
    if (!file)
        return;
    struct chart chart = {file, {0, 60}, {0, 2}, 0, 0, 860, 300};
    svg_begin(file, chart.width, chart.height);
    chart_begin(&chart,
                "Holding a depth of 1.2 mm on a 14-layer wall, against the finite-element solver",
                "time, s", "true depth, mm");
    for (int control = 0; control < CONTROLS; control++) {
        const struct trace *trace = &contest->traces[control];
        char *label =
            allocate_text("%s: RMS error %.3f mm", names[control], contest->rms_mm[control]);
        chart_line(&chart, trace->t_s, trace->depth_mm,
                   (size_t)lesser(floor(trace->ticks / 5.0), PLOTTED), 1, colours[control]);
        chart_label(&chart, 36, 0.6 - 0.16 * control, colours[control], label);
        free(label);
    }
    svg_end(file);
    fclose(file);
}

static void ignore_progress(void *context, double done, double total)
{
}

static double planned_rms_mm(const struct model *model, int part)
{
    struct path path = part_path(part, 500);
    struct path planned = {0};
    struct loop loop = loop_default(model, &planned);
    struct error err;
    loop.settings.target[DEPTH_MM] = 1.2;
    loop.has_no_twin = true;
    if (!plan_power(&(struct planning){model, &loop.job, &loop.settings, &path, ignore_progress},
                    &planned, &(struct shortfall){0}, &err))
        return NAN;
    return loop_run(&loop).rms_depth_error_mm;
}

json_t *measure_control(char **arguments)
{
    static struct contest contests[PARTS * SCALES];
    struct error err;
    const struct model *model = model_load(NULL, &err);
    for (int i = 0; i < COUNT_OF(contests); i++)
        contests[i] = (struct contest){model, i / SCALES, scales[i % SCALES]};
    thread_pool_run(thread_pool_create(usable_cores()), COUNT_OF(contests), hold_contest, contests);
    draw(&contests[0], arguments[0]);

    json_t *results = json_array();
    double planned_mm[PARTS] = {planned_rms_mm(model, 0), planned_rms_mm(model, 1)};
    for (const struct contest *c = contests; c < contests + COUNT_OF(contests); c++)
        json_array_append_new(
            results,
            json_pack("{ss sf sf sf sf sf sf s[fff]}", "part", c->part ? "box" : "wall", "scale",
                      c->scale, "constant_w", c->constant_w, "constant", c->rms_mm[0], "pi",
                      c->rms_mm[1], "twin", c->worst_twin_mm, "planned", planned_mm[c->part],
                      "tuning", c->pi.set_c, c->pi.proportional_w_k, c->pi.integral_w_ks));
    return results;
}
