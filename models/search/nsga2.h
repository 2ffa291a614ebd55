/* NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), with constraints. It minimises. */
#pragma once

#include <stdint.h>

#include "base/vec3.h"
#include "models/search/ranking.h"

/* Sets the objectives, and returns how far the constraints are broken: 0 if they hold. */
typedef double evaluate_function(void *context, const double *variables, double *objectives);

struct problem {
    int variable_count, objective_count;
    const struct range *bounds; /* low may equal high */
    evaluate_function *evaluate;
    void *context;
};

struct search_budget {
    int population, generations;
    uint64_t seed;
    const double *warm_start; /* members to begin with, brought inside the bounds */
    int warm_count;
};

/* Ordered by rank. */
struct population {
    struct member *members;
    int count;
    double *storage;
};

struct population nsga2_search(const struct problem *problem, struct search_budget budget);
void population_release(struct population *population);
