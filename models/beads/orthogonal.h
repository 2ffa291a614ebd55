/* Plans of trials in which, for any two settings, each level of one meets each level of the other
 * in proportion to how often that level occurs. With equal numbers of levels, that is equally
 * often. */
#pragma once

enum { MOST_TRIAL_LEVELS = 16 };

/* The level of each setting in each trial, row by row. The caller frees it. */
int *orthogonal_plan(const int *levels, int setting_count, int *trial_count);
