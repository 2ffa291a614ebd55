/* One line on a terminal that says how far long work has come. Nothing in a pipe. */
#pragma once

#include <stdbool.h>

struct progress {
    const char *what;
    double started_s, shown_s;
    bool is_wanted, is_shown;
};

struct progress progress_begin(const char *what);

/* `context` is a struct progress, so that this serves as a callback. */
void progress_show(void *context, double done, double total);
void progress_end(struct progress *progress);
