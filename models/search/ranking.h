/* NSGA-II's survival: fronts by constrained domination, then crowding distance within the last. */
#pragma once

struct member {
    double *variables, *objectives;
    double violation; /* infinite if any objective is NAN */
    int rank;         /* 0 is the best front */
    double crowding;
};

struct ranking;

struct ranking *ranking_create(int member_count, int objective_count);
void ranking_destroy(struct ranking *ranking);

/* Reorders the members so that the best `survivors` come first, with their rank and crowding. */
void ranking_select(struct ranking *ranking, struct member *members, int count, int survivors);
