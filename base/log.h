/* Lines on standard error, with the priority that journald reads when it is listening. */
#pragma once

#include <syslog.h>

__attribute__((format(printf, 2, 3))) void log_line(int priority, const char *format, ...);

/* Lets a burst of lines through, then one every ten seconds. All zero is fresh. */
struct log_limit {
    double busy_until_s;
    unsigned long held_back;
};

__attribute__((format(printf, 3, 4))) void log_limited(struct log_limit *limit, int priority,
                                                       const char *format, ...);
