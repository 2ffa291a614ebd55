#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/vec3.h"

static const double period_s = 10, burst_lines = 10;

__attribute__((format(printf, 3, 0))) static void write_line(int priority, unsigned long held_back,
                                                             const char *format, va_list arguments)
{
    flockfile(stderr);
    if (getenv("JOURNAL_STREAM"))
        fprintf(stderr, "<%d>", priority);
    else
        fprintf(stderr, "%s: ", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    if (held_back)
        fprintf(stderr, " (%lu more such lines were held back)", held_back);
    fputc('\n', stderr);
    funlockfile(stderr);
}

void log_line(int priority, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_line(priority, 0, format, arguments);
    va_end(arguments);
}

void log_limited(struct log_limit *limit, int priority, const char *format, ...)
{
    double now_s = host_now_s();
    if (limit->busy_until_s > now_s + (burst_lines - 1) * period_s) {
        limit->held_back++;
        return;
    }
    limit->busy_until_s = greater(limit->busy_until_s, now_s) + period_s;
    va_list arguments;
    va_start(arguments, format);
    write_line(priority, limit->held_back, format, arguments);
    va_end(arguments);
    limit->held_back = 0;
}
