/* Rollouts on a grid of settings, and the response anywhere between them. A rollout takes half a
 * millisecond, so the search runs on this instead. */
#pragma once

#include "twin/control/rollout.h"

enum { MOST_LEVELS_OF_A_SETTING = 5, MOST_NODES = 5 * 3 * 3 };

struct surface {
    struct range box[SETTING_COUNT];
    int levels[SETTING_COUNT]; /* 1 for a setting that is fixed */
    struct response nodes[MOST_NODES];
};

void surface_build(struct surface *surface, const struct situation *situation,
                   const struct range box[SETTING_COUNT]);
struct response surface_at(const struct surface *surface, const double setting[SETTING_COUNT]);

/* The distance between its levels of one setting. */
double surface_spacing(const struct surface *surface, int setting);
