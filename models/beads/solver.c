#include "models/beads/solver.h"

#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "models/search/nsga2.h"

/* The paper's. */
enum { POPULATION = 100, GENERATIONS = 200 };

enum { PROJECTION_SWEEPS = 20 };

/* Solutions closer than this, in ranges of the settings, are the same one. */
static const double least_spacing = 0.02;

struct stage {
    const struct bead_question *question;
    double allowed_error;
    int extremes; /* goals that are not targets */
};

static double error_of(const struct goal *goal, double value)
{
    return fabs(value - goal->target) / (goal->target != 0 ? fabs(goal->target) : 1);
}

/* Each target's error, and then the worst of them, so that a balanced miss is on the front too. */
static double approach(void *context, const double *settings, double *objectives)
{
    const struct bead_question *question = ((const struct stage *)context)->question;
    double worst = 0;
    for (const struct goal *goal = question->goals; goal < question->goals + question->goal_count;
         goal++)
        if (goal->kind == GOAL_TARGET) {
            *objectives = error_of(goal, bead_predict(question->model, goal->output, settings));
            worst = greater(worst, *objectives++);
        }
    *objectives = worst;
    return 0;
}

/* Holds the targets while it seeks the extremes. With none to seek, each setting and minus their
 * sum are the objectives: then no point dominates another, and crowding spreads them over all that
 * fit. */
static double spread(void *context, const double *settings, double *objectives)
{
    const struct stage *stage = context;
    const struct bead_question *question = stage->question;
    double violation = 0;
    for (const struct goal *goal = question->goals; goal < question->goals + question->goal_count;
         goal++) {
        double value = bead_predict(question->model, goal->output, settings);
        if (goal->kind == GOAL_TARGET)
            violation += greater(0, error_of(goal, value) - stage->allowed_error);
        else
            *objectives++ = goal->kind == GOAL_MINIMUM ? value : -value;
    }
    if (stage->extremes > 0)
        return violation;
    int count = question->model->setting_count;
    objectives[count] = 0;
    for (int i = 0; i < count; i++) {
        struct range tried = question->model->tried[i];
        objectives[i] = settings[i] / (tried.high - tried.low);
        objectives[count] -= objectives[i];
    }
    return violation;
}

/* As a person would set it: to five figures, with the outputs that those give. */
static struct solution solution_at(const struct bead_question *question, const double *settings)
{
    const struct bead_model *model = question->model;
    struct solution solution = {.order = NAN};
    for (int i = 0; i < model->setting_count; i++) {
        double step = settings[i] != 0 ? pow(10, floor(log10(fabs(settings[i]))) - 4) : 1;
        solution.settings[i] = clamp(round(settings[i] / step) * step, question->bounds[i].low,
                                     question->bounds[i].high);
    }
    for (int i = 0; i < model->output_count; i++)
        solution.outputs[i] = bead_predict(model, i, solution.settings);
    for (const struct goal *goal = question->goals; goal < question->goals + question->goal_count;
         goal++) {
        double value = solution.outputs[goal->output];
        if (goal->kind == GOAL_TARGET || isnan(value))
            solution.worst_error =
                isnan(value) ? INFINITY : greater(solution.worst_error, error_of(goal, value));
        else if (isnan(solution.order))
            solution.order = goal->kind == GOAL_MINIMUM ? value : -value;
    }
    solution.order = isnan(solution.order) ? solution.worst_error : solution.order;
    solution.is_feasible = solution.worst_error <= question->tolerance;
    return solution;
}

static double distance(const struct bead_model *model, const struct solution *a,
                       const struct solution *b)
{
    double sum = 0;
    for (int i = 0; i < model->setting_count; i++)
        sum += square((a->settings[i] - b->settings[i]) /
                      (model->tried[i].high - model->tried[i].low));
    return sqrt(sum);
}

static int best_first(const void *a, const void *b)
{
    double difference = ((const struct solution *)a)->order - ((const struct solution *)b)->order;
    return (difference > 0) - (difference < 0);
}

/* From the best, it keeps adding whichever is furthest from all that it has. Returns how many. */
static int keep_distinct(const struct bead_question *question, struct solution *solutions,
                         int count)
{
    qsort(solutions, (size_t)count, sizeof *solutions, best_first);
    int kept = 1;
    for (; kept < question->most_solutions; kept++) {
        int furthest = -1;
        double widest = least_spacing;
        for (int i = kept; i < count; i++) {
            double nearest = INFINITY;
            for (int j = 0; j < kept; j++)
                nearest = lesser(nearest, distance(question->model, &solutions[i], &solutions[j]));
            furthest = nearest > widest ? i : furthest;
            widest = greater(widest, nearest);
        }
        if (furthest < 0)
            break;
        struct solution chosen = solutions[furthest];
        solutions[furthest] = solutions[kept];
        solutions[kept] = chosen;
    }
    qsort(solutions, (size_t)kept, sizeof *solutions, best_first);
    return kept;
}

/* Newton steps towards one target after another. The settings that meet them all lie in a thin,
 * curved tube, which crossover is slow to follow, so the search starts from all along it. */
static void project(const struct bead_question *question, double *settings)
{
    const struct bead_model *model = question->model;
    for (int step = 0; step < PROJECTION_SWEEPS * question->goal_count; step++) {
        const struct goal *goal = &question->goals[step % question->goal_count];
        if (goal->kind != GOAL_TARGET)
            continue;
        double value = bead_predict(model, goal->output, settings);
        double slopes[MOST_BEAD_SETTINGS];
        double steepness = 1e-30;
        for (int i = 0; i < model->setting_count; i++) {
            double kept = settings[i];
            settings[i] += 0.01 * (question->bounds[i].high - question->bounds[i].low);
            slopes[i] = (bead_predict(model, goal->output, settings) - value) / 0.01;
            settings[i] = kept;
            steepness += square(slopes[i]);
        }
        for (int i = 0; i < model->setting_count; i++) {
            struct range bounds = question->bounds[i];
            double move =
                (goal->target - value) * slopes[i] / steepness * (bounds.high - bounds.low);
            settings[i] = clamp(settings[i] + move, bounds.low, bounds.high);
        }
    }
}

static double *starting_points(const struct bead_question *question, const double *best)
{
    size_t width = (size_t)question->model->setting_count;
    double *points = allocate(POPULATION * width, sizeof *points);
    struct random random = random_stream((uint64_t)question->seed, 1);
    memcpy(points, best, width * sizeof *points);
    for (double *point = points + width; point < points + POPULATION * width; point += width) {
        for (size_t i = 0; i < width; i++)
            point[i] = random_between(&random, question->bounds[i].low, question->bounds[i].high);
        project(question, point);
    }
    return points;
}

static struct population search(struct stage *stage, evaluate_function *evaluate, int objectives,
                                const double *start)
{
    const struct bead_question *question = stage->question;
    struct problem problem = {question->model->setting_count, objectives, question->bounds,
                              evaluate, stage};
    return nsga2_search(&problem,
                        (struct search_budget){POPULATION, GENERATIONS, (uint64_t)question->seed,
                                               start, start ? POPULATION : 0});
}

struct solution *beads_solve(const struct bead_question *question, int *count)
{
    struct stage stage = {question};
    for (int i = 0; i < question->goal_count; i++)
        stage.extremes += question->goals[i].kind != GOAL_TARGET;
    struct solution *solutions = allocate(POPULATION + 1, sizeof *solutions);
    struct population nearest =
        search(&stage, approach, question->goal_count - stage.extremes + 1, NULL);
    for (int i = 0; i < nearest.count; i++) {
        struct solution solution = solution_at(question, nearest.members[i].variables);
        if (i == 0 || solution.worst_error < solutions[0].worst_error)
            solutions[0] = solution;
    }
    population_release(&nearest);
    *count = 1;
    if (!solutions[0].is_feasible)
        return solutions;

    /* Well inside the tolerance where that can be had, so that the machine has the rest. */
    stage.allowed_error =
        clamp(1.5 * solutions[0].worst_error, question->tolerance / 5, question->tolerance);
    double *start = starting_points(question, solutions[0].settings);
    struct population all =
        search(&stage, spread, stage.extremes ? stage.extremes : question->model->setting_count + 1,
               start);
    free(start);
    int found = stage.extremes ? 0 : 1;
    for (const struct member *member = all.members; member < all.members + all.count; member++) {
        struct solution solution = solution_at(question, member->variables);
        if (member->rank == 0 && member->violation == 0 && solution.is_feasible)
            solutions[found++] = solution;
    }
    population_release(&all);
    *count = keep_distinct(question, solutions, found ? found : 1);
    return solutions;
}
