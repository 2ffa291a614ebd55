#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"

static const double terminal_period_s = 0.25, log_period_s = 30;

struct progress progress_begin(const char *what)
{
    return (struct progress){what, NAN, NAN, isatty(STDERR_FILENO), false};
}

void progress_show(void *context, double done, double total)
{
    struct progress *progress = context;
    double period_s = progress->is_on_terminal ? terminal_period_s : log_period_s;
    if (isnan(progress->started_s)) /* the time that setting up took says nothing of the pace */
        progress->started_s = progress->shown_s = host_now_s();
    if (done <= 0 || host_now_s() < progress->shown_s + period_s)
        return;
    progress->shown_s = host_now_s();
    progress->is_shown = progress->is_on_terminal;
    long left_s = (long)((progress->shown_s - progress->started_s) * (total - done) / done + 0.5);
    fprintf(stderr, "%s%s: %3.0f %%, %ld:%02ld left%s", progress->is_on_terminal ? "\r" : "",
            progress->what, 100 * done / total, left_s / 60, left_s % 60,
            progress->is_on_terminal ? "\033[K" : "\n");
}

void progress_end(struct progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
    progress->is_shown = false;
}
