#include "models/search/nsga2.h"

#include "base/memory.h"
#include "base/random.h"

static const double crossover_chance = 0.9;

/* Both operators have a distribution index of 15, so each takes a 16th root. */
static double sixteenth_root(double value)
{
    return sqrtf(sqrtf(sqrtf(sqrtf((float)value))));
}

static double inside(double value, struct range bounds)
{
    return isnan(value) ? bounds.low : clamp(value, bounds.low, bounds.high);
}

static void evaluate(const struct problem *problem, struct member *member)
{
    double violation = problem->evaluate(problem->context, member->variables, member->objectives);
    member->violation = isnan(violation) ? INFINITY : greater(violation, 0);
    for (int i = 0; i < problem->objective_count; i++)
        if (isnan(member->objectives[i]))
            member->violation = INFINITY;
}

static const struct member *tournament(const struct member *members, int count,
                                       struct random *random)
{
    const struct member *a = &members[random_below(random, count)];
    const struct member *b = &members[random_below(random, count)];
    bool a_wins = a->rank < b->rank || (a->rank == b->rank && a->crowding >= b->crowding);
    return a_wins ? a : b;
}

/* Simulated binary crossover, on about half of the variables. Returns whether it changed any. */
static bool cross(const struct problem *problem, const double *mother, const double *father,
                  double *daughter, double *son, struct random *random)
{
    bool mates = random_chance(random, crossover_chance);
    bool has_changed = false;
    for (int i = 0; i < problem->variable_count; i++) {
        uint64_t bits = random_bits(random);
        daughter[i] = mother[i];
        son[i] = father[i];
        if (!mates || bits & 1 || mother[i] == father[i])
            continue;
        double u = (double)((bits >> 11) + 1) * 0x1p-53;
        double spread = sixteenth_root(bits & 2 ? u : 1 / u);
        double middle = (mother[i] + father[i]) / 2;
        double half = spread * (bits & 4 ? 0.5 : -0.5) * (mother[i] - father[i]);
        daughter[i] = inside(middle + half, problem->bounds[i]);
        son[i] = inside(middle - half, problem->bounds[i]);
        has_changed = true;
    }
    return has_changed;
}

static void nudge(const struct problem *problem, double *variables, int i, struct random *random)
{
    struct range bounds = problem->bounds[i];
    double u = random_between(random, -1, 1);
    double step = copysign(1 - sixteenth_root(fabs(u)), u);
    variables[i] = inside(variables[i] + step * (bounds.high - bounds.low), bounds);
}

/* Polynomial mutation, of one variable on average. A mere copy of a parent always gets one. */
static void mutate(const struct problem *problem, double *variables, bool is_copy,
                   struct random *random)
{
    double chance = lesser(0.5, 1.0 / problem->variable_count);
    for (int i = 0; i < problem->variable_count; i++)
        if (random_chance(random, chance)) {
            nudge(problem, variables, i, random);
            is_copy = false;
        }
    if (is_copy)
        nudge(problem, variables, random_below(random, problem->variable_count), random);
}

static struct population first_generation(const struct problem *problem,
                                          struct search_budget budget, struct random *random)
{
    size_t variables = (size_t)problem->variable_count;
    size_t width = variables + (size_t)problem->objective_count;
    size_t places = 2 * (size_t)budget.population + 1; /* parents, then children in pairs */
    struct population population = {allocate(places, sizeof(struct member)), budget.population,
                                    allocate(places * width, sizeof(double))};
    for (size_t m = 0; m < places; m++) {
        double *row = population.storage + m * width;
        population.members[m] = (struct member){.variables = row, .objectives = row + variables};
    }
    for (int m = 0; m < budget.population; m++) {
        for (size_t i = 0; i < variables; i++) {
            struct range bounds = problem->bounds[i];
            double value = m < budget.warm_count ? budget.warm_start[(size_t)m * variables + i]
                                                 : random_between(random, bounds.low, bounds.high);
            population.members[m].variables[i] = inside(value, bounds);
        }
        evaluate(problem, &population.members[m]);
    }
    return population;
}

struct population nsga2_search(const struct problem *problem, struct search_budget budget)
{
    struct random random = random_stream(budget.seed, 0);
    struct population population = first_generation(problem, budget, &random);
    struct member *members = population.members;
    int count = population.count;
    struct ranking *ranking = ranking_create(2 * count, problem->objective_count);
    ranking_select(ranking, members, count, count);

    for (int generation = 1; generation < budget.generations; generation++) {
        for (struct member *child = members + count; child < members + count + count; child += 2) {
            const struct member *mother = tournament(members, count, &random);
            const struct member *father = tournament(members, count, &random);
            bool are_copies = !cross(problem, mother->variables, father->variables,
                                     child[0].variables, child[1].variables, &random);
            mutate(problem, child[0].variables, are_copies, &random);
            mutate(problem, child[1].variables, are_copies, &random);
        }
        for (int child = count; child < 2 * count; child++)
            evaluate(problem, &members[child]);
        ranking_select(ranking, members, 2 * count, count);
    }
    ranking_destroy(ranking);
    return population;
}

void population_release(struct population *population)
{
    free(population->members);
    free(population->storage);
}
