/* Shows the daemon's predictions beside the truth, as a run or a plant is sent to it. */
#pragma once

#include "cli/messages.h"
#include "models/training/score.h"

#define COMPARE_OPTIONS(wanted, period_s)                                                          \
    {"compare",                                                                                    \
     0,                                                                                            \
     NULL,                                                                                         \
     "Show the predictions beside the truth, with alerts and setpoints, and the errors at the "    \
     "end",                                                                                        \
     option_flag,                                                                                  \
     wanted},                                                                                      \
    {                                                                                              \
        "every", 0, "SECONDS", "Of the machine's time, between compared lines (1)", option_number, \
            period_s, ALLOWING(0, 1e6)                                                             \
    }

/* Start it as {period_s}. Rows are numbered from 0, as their seq is. */
struct comparison {
    double period_s; /* of the machine's time, between lines */
    struct truth *truths;
    size_t count, capacity;
    bool was_lit, has_heading;
    double lit_since_s, shown_s[TOPIC_COUNT];
    size_t answered; /* the seq of the latest prediction, plus one */
    struct score scores[OUTPUT_COUNT];
};

/* `context` is a struct comparison, so that these serve as callbacks. */
void comparison_add_row(void *context, const struct row *row);
void comparison_add_message(void *context, const struct received *message);

/* Prints the errors. */
void comparison_finish(struct comparison *comparison);
