/* How far long work has come: one line on a terminal, or a line now and then in a log. */
#pragma once

#include <stdbool.h>

struct progress {
    const char *what;
    double started_s, shown_s;
    bool is_on_terminal, is_shown;
};

struct progress progress_begin(const char *what);

/* `context` is a struct progress, so that this serves as a callback. */
void progress_show(void *context, double done, double total);
void progress_end(struct progress *progress);
