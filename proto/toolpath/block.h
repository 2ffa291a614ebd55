/* One line of G-code, split into its words. */
#pragma once

#include "base/error.h"

enum { MOST_WORDS = 48 };

/* What a word is there for. A line is obeyed only once each of its words has a role. */
enum role {
    ROLE_NONE,
    ROLE_LABEL,      /* a line's or a program's number */
    ROLE_MOTION,     /* G0 to G3 */
    ROLE_AXIS,       /* X, Y or Z as a place */
    ROLE_ARC,        /* its centre, radius or turns */
    ROLE_FEED,       /* F as a speed */
    ROLE_DWELL,      /* its time */
    ROLE_POWER,      /* its value */
    ROLE_POWER_CODE, /* what stands beside that, in a dialect that has a code for the power */
    /* All else, by when it acts on a line that moves. */
    ROLE_BEFORE_MOVE,
    ROLE_AFTER_MOVE,
    ROLE_WITH_MOVE, /* all along it, or at an end that depends on the control */
};

struct word {
    char name[12]; /* in capitals: a letter, or a longer name from inside parentheses */
    double value;  /* NAN in a pattern that matches any value */
    int start, number_start, end; /* in its line */
    int decimals;                 /* -1 if it has no point */
    enum role role;
};

struct block {
    const char *text;
    bool is_optional; /* it starts with a slash, so block delete skips it */
    int checksum_at;  /* where its * stands, or 0 */
    int stop_at;      /* where its words end: at a ;, a * or a %, or with the line */
    int count;
    struct word words[MOST_WORDS];
};

#define FOR_EACH_WORD(word, block) \
    for (__auto_type(word) = (block)->words; (word) < (block)->words + (block)->count; (word)++)

/* Parentheses are comments, except for `wanted_name` with a number after it. The block points into
 * the line. */
bool block_parse(const char *line, const char *wanted_name, struct block *block, struct error *err);

/* Words from a job file, such as "M42 P4 S0" or "M201 SDC", up to a comma or the end.
 * Returns what follows, or NULL if they make no sense. */
const char *pattern_parse(const char *text, struct block *pattern);

/* NAN if the block has no such word. */
double block_value(const struct block *block, const char *name);

/* The first word with a role, and one of some letters unless those are NULL. NULL if none has. */
const struct word *block_find(const struct block *block, enum role role, const char *letters);

bool block_has_code(const struct block *block, char letter, double code);

bool word_is(const struct word *word, const char *letters);
bool word_matches(const struct word *word, const struct word *pattern);

/* Whether the block has every word of the pattern. */
bool block_matches(const struct block *block, const struct block *pattern);

/* Whether any word of the pattern stands for this one. */
bool pattern_names(const struct block *pattern, const struct word *word);
