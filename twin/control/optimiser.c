#include "twin/control/optimiser.h"

#include <string.h>

#include "base/text.h"
#include "models/search/nsga2.h"
#include "twin/control/surface.h"

enum { POPULATION = 24, GENERATIONS = 20 };

/* A move across a setting's whole range is worth this much relative error. */
static const double move_cost = 0.05;

/* Levels closer than this share of a setting need no second, finer grid. */
static const double fine_spacing = 0.2;

static const double stage_weights[2][STAGES] = {{0.01, 0.01, 0.01, 0.01, 1, 1},
                                                {1, 1, 0.7, 0.4, 0.2, 0.1}};

struct question {
    const struct aim *aim;
    struct surface surface;
    int targeted[OUTPUT_COUNT], target_count;
};

int aim_horizon_ticks(const struct aim *aim)
{
    return aim->is_renewed ? 54 : 120;
}

static double relative_error(const struct aim *aim, int output, double value)
{
    return (value - aim->target[output]) / aim->target[output] * traits_of(output)->error_weight;
}

static double judge(void *context, const double *setting, double *objectives)
{
    const struct question *question = context;
    const struct aim *aim = question->aim;
    struct response response = surface_at(&question->surface, setting);
    for (int t = 0; t < question->target_count; t++) {
        double sum = 0;
        double total = 1e-9;
        for (int stage = 0; stage < STAGES; stage++) {
            double error = relative_error(aim, question->targeted[t],
                                          response.output[stage][question->targeted[t]]);
            double weight = isnan(error) ? 0 : stage_weights[aim->is_renewed][stage];
            sum += weight > 0 ? weight * square(error) : 0;
            total += weight;
        }
        objectives[t] = sqrt(sum / total);
    }
    /* With no pool at any power in reach, no size says which way to go, but the heat does. */
    double coldest_c = response.output[STAGES / 2][PEAK_TEMP_C];
    bool has_no_pool =
        response.output[STAGES / 2][DEPTH_MM] == 0 && isnan(aim->target[PEAK_TEMP_C]);
    objectives[0] += has_no_pool ? 1000 / (greater(coldest_c, 0) + 1000) : 0;

    double move = 0;
    for (int i = 0; i < SETTING_COUNT; i++)
        if (aim->allowed[i].high > aim->allowed[i].low)
            move += square((setting[i] - aim->present[i]) /
                           (aim->allowed[i].high - aim->allowed[i].low));
    objectives[question->target_count] = sqrt(move);
    return 0;
}

static void choose(struct question *question, double best[SETTING_COUNT])
{
    struct range box[SETTING_COUNT];
    for (int i = 0; i < SETTING_COUNT; i++)
        box[i] = isnan(best[i]) ? (struct range){0, 0} : question->surface.box[i];
    struct problem problem = {SETTING_COUNT, question->target_count + 1, box, judge, question};
    struct population population =
        nsga2_search(&problem, (struct search_budget){POPULATION, GENERATIONS, 1, best, 1});

    double lowest = INFINITY;
    for (const struct member *m = population.members; m < population.members + population.count;
         m++) {
        double cost = square(move_cost * m->objectives[question->target_count]);
        for (int t = 0; t < question->target_count; t++)
            cost += square(m->objectives[t]);
        for (int i = 0; cost < lowest && i < SETTING_COUNT; i++)
            best[i] = isnan(best[i]) ? NAN : m->variables[i];
        lowest = lesser(cost, lowest);
    }
    population_release(&population);
}

/* Narrows the box around the best settings. False if the grid was fine enough already. */
static bool narrow(const struct surface *surface, const double *best, struct range *box)
{
    bool is_coarse = false;
    for (int i = 0; i < SETTING_COUNT; i++) {
        double spacing = surface_spacing(surface, i);
        is_coarse |= spacing > fine_spacing * best[i];
        if (spacing > 0)
            box[i] = (struct range){greater(box[i].low, best[i] - spacing / 2),
                                    lesser(box[i].high, best[i] + spacing / 2)};
    }
    return is_coarse;
}

/* Held back only by a slew rate, a target is still on its way. */
static bool is_slewing(const struct aim *aim, const double *setting)
{
    for (int i = 0; i < SETTING_COUNT; i++) {
        struct range reachable = aim->reachable[i];
        double margin = 0.05 * (reachable.high - reachable.low);
        if ((setting[i] < reachable.low + margin && reachable.low > aim->allowed[i].low) ||
            (setting[i] > reachable.high - margin && reachable.high < aim->allowed[i].high))
            return true;
    }
    return false;
}

static void describe(const struct question *question, struct setpoint *setpoint)
{
    const double tolerance = 0.05;
    struct response response = surface_at(&question->surface, setpoint->setting);
    setpoint->is_feasible = true;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        struct range errors = EMPTY_RANGE;
        setpoint->expected[i] = NAN;
        for (int stage = 0; stage < STAGES; stage++)
            if (!isnan(response.output[stage][i])) {
                setpoint->expected[i] =
                    round_to_decimals(response.output[stage][i], output_quantities[i].decimals);
                range_include(&errors, relative_error(question->aim, i, response.output[stage][i]));
            }
        /* A target that the pool meets or crosses within the horizon is in reach. */
        if (isfinite(errors.low) && (errors.low > tolerance || errors.high < -tolerance))
            setpoint->is_feasible = false;
    }
    setpoint->is_feasible |= is_slewing(question->aim, setpoint->setting);
}

void optimise(const struct situation *situation, const struct aim *aim, struct setpoint *setpoint)
{
    struct question question = {.aim = aim};
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!isnan(aim->target[i]))
            question.targeted[question.target_count++] = i;
    struct range box[SETTING_COUNT];
    double *best = setpoint->setting;
    memcpy(box, aim->reachable, sizeof box);
    for (int i = 0; i < SETTING_COUNT; i++)
        best[i] = isnan(box[i].low) ? NAN : clamp(aim->present[i], box[i].low, box[i].high);

    for (int pass = 0; pass == 0 || (pass < 3 && narrow(&question.surface, best, box)); pass++) {
        surface_build(&question.surface, situation, box);
        choose(&question, best);
    }
    describe(&question, setpoint);
}
