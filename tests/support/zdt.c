#include "tests/support/zdt.h"

#include "models/search/nsga2.h"

enum { VARIABLES = 30, FRONT_POINTS = 100, SEEDS = 5 };

static double second_objective(int problem, double first, double g)
{
    double ratio = first / g;
    return g * (problem == 2 ? 1 - square(ratio)
                             : 1 - sqrt(ratio) - (problem == 3) * ratio * sin(10 * M_PI * first));
}

static double evaluate(void *problem, const double *x, double *objectives)
{
    double g = 1;
    for (int i = 1; i < VARIABLES; i++)
        g += 9 * x[i] / (VARIABLES - 1);
    objectives[0] = x[0];
    objectives[1] = second_objective(*(int *)problem, x[0], g);
    return 0;
}

static double distance_to_front(int problem, const struct population *population)
{
    static const struct range pieces[] = {{0, 0.0830015349},
                                          {0.182228780, 0.2577623634},
                                          {0.4093136748, 0.4538821041},
                                          {0.6183967944, 0.6525117038},
                                          {0.8233317983, 0.8518328654}};
    double sum = 0;
    for (int i = 0; i < FRONT_POINTS; i++) {
        struct range piece = pieces[i / 20];
        double first = problem == 3 ? piece.low + (piece.high - piece.low) * (i % 20) / 19
                                    : i / (FRONT_POINTS - 1.0);
        double nearest = INFINITY;
        for (const struct member *m = population->members;
             m < population->members + population->count; m++)
            nearest =
                lesser(nearest, hypot(m->objectives[0] - first,
                                      m->objectives[1] - second_objective(problem, first, 1)));
        sum += nearest;
    }
    return sum / FRONT_POINTS;
}

double zdt_distance(int problem)
{
    struct range bounds[VARIABLES];
    double distances[SEEDS];
    for (int i = 0; i < VARIABLES; i++)
        bounds[i] = (struct range){0, 1};
    for (int seed = 0; seed < SEEDS; seed++) {
        struct population population =
            nsga2_search(&(struct problem){VARIABLES, 2, bounds, evaluate, &problem},
                         (struct search_budget){100, 200, (uint64_t)seed});
        double distance = distance_to_front(problem, &population);
        int place = seed;
        for (; place > 0 && distances[place - 1] > distance; place--)
            distances[place] = distances[place - 1];
        distances[place] = distance;
        population_release(&population);
    }
    return distances[SEEDS / 2];
}
