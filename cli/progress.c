#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "proto/base/clock.h"

static const double refresh_s = 0.25;

struct progress progress_begin(const char *what)
{
    double now_s = host_now_s();
    return (struct progress){what, now_s, now_s, isatty(STDERR_FILENO), false};
}

void progress_show(void *context, double done, double total)
{
    struct progress *progress = context;
    if (!progress->is_wanted || done <= 0 || host_now_s() < progress->shown_s + refresh_s)
        return;
    progress->shown_s = host_now_s();
    progress->is_shown = true;
    long left_s = (long)((progress->shown_s - progress->started_s) * (total - done) / done + 0.5);
    fprintf(stderr, "\r%s: %3.0f %%, %ld:%02ld left\033[K", progress->what, 100 * done / total,
            left_s / 60, left_s % 60);
}

void progress_end(struct progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
