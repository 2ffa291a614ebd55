#include "models/search/nsga2.h"
#include "tests/support/check.h"
#include "tests/support/zdt.h"

enum trouble { NONE, IDENTICAL, HOLES, CONSTRAINED };

static const struct range bounds[] = {{-1, 3}, {2, 2}, {0, 1}};

static double evaluate(void *context, const double *x, double *objectives)
{
    enum trouble trouble = *(enum trouble *)context;
    for (int i = 0; i < COUNT_OF(bounds); i++)
        assert_between(x[i], bounds[i].low, bounds[i].high);
    objectives[0] = trouble == IDENTICAL ? 1 : square(x[0]) + x[2];
    objectives[1] = trouble == IDENTICAL ? 1 : square(x[0] - 2) + x[2];
    objectives[2] = trouble == HOLES && x[0] < 1 ? NAN : 0;
    return trouble == CONSTRAINED ? fabs(x[0] - 1.5) - 0.01 : 0;
}

static struct population search(enum trouble trouble, uint64_t seed)
{
    const double outside[] = {99, -99, NAN, -INFINITY, 7, 0.5};
    return nsga2_search(&(struct problem){3, 3, bounds, evaluate, &trouble},
                        (struct search_budget){31, 60, seed, outside, 2});
}

TEST(fronts_are_as_close_as_pymoos)
{
    static const double pymoo[] = {0.0051, 0.0054, 0.0053};
    for (int i = 0; i < COUNT_OF(pymoo); i++)
        assert_between(zdt_distance(i + 1), 0, 1.1 * pymoo[i]);
}

TEST(awkward_problems_get_sound_answers)
{
    static const struct range answers[] = {[NONE] = {-0.1, 2.1},
                                           [IDENTICAL] = {-1, 3},
                                           [HOLES] = {1, 2.1},
                                           [CONSTRAINED] = {1.49, 1.51}};
    for (enum trouble trouble = NONE; trouble <= CONSTRAINED; trouble++) {
        struct population population = search(trouble, 1);
        for (const struct member *m = population.members; m < population.members + population.count;
             m++) {
            assert_between(m->variables[0], answers[trouble].low, answers[trouble].high);
            assert_between(m->crowding, 0, INFINITY);
            assert_near(m->violation, 0, 0);
        }
        population_release(&population);
    }
}

TEST(the_same_seed_gives_the_same_answer)
{
    struct population runs[] = {search(NONE, 5), search(NONE, 5), search(NONE, 6)};
    for (int m = 0; m < runs[0].count; m++)
        assert_memory_equal(runs[0].members[m].variables, runs[1].members[m].variables,
                            sizeof(double[3]));
    assert_memory_not_equal(runs[0].members[9].variables, runs[2].members[9].variables,
                            sizeof(double[3]));
    for (int i = 0; i < COUNT_OF(runs); i++)
        population_release(&runs[i]);
}

RUN_TESTS(T(fronts_are_as_close_as_pymoos), T(awkward_problems_get_sound_answers),
          T(the_same_seed_gives_the_same_answer))
