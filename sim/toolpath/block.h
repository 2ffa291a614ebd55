/* One line of G-code, split into its words. */
#pragma once

#include "proto/base/error.h"

enum { MOST_WORDS = 48 };

struct word {
    char name[12]; /* in capitals: a letter, or a longer name from inside parentheses */
    double value;  /* NAN in a pattern that matches any value */
};

struct block {
    int count;
    struct word words[MOST_WORDS];
};

/* Parentheses are comments, except for `wanted_name` with a number after it. */
bool block_parse(const char *line, const char *wanted_name, struct block *block, struct error *err);

/* Words from a job file, such as "M42 P4 S0" or "M201 SDC", up to a comma or the end.
 * Returns what follows, or NULL if they make no sense. */
const char *pattern_parse(const char *text, struct block *pattern);

/* NAN if the block has no such word. */
double block_value(const struct block *block, const char *name);

bool word_matches(const struct word *word, const struct word *pattern);

/* Whether the block has every word of the pattern. */
bool block_matches(const struct block *block, const struct block *pattern);
