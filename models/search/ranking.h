/* NSGA-II's survival: fronts by constrained domination, then crowding distance within the last. */
#pragma once

#include "models/search/nsga2.h"

struct ranking;

struct ranking *ranking_create(int member_count, int objective_count);
void ranking_destroy(struct ranking *ranking);

/* Reorders the members so that the best `survivors` come first, with their rank and crowding. */
void ranking_select(struct ranking *ranking, struct member *members, int count, int survivors);
