/* Times as logs write them: 14:05:09.25, 2026-03-01T14:05:09Z, 1.3.2026 14:05, 3/1/2026 2:05:09 PM.
 */
#pragma once

#include "base/error.h"

enum date_order { DATES_UNSTATED, DATES_DAY_FIRST, DATES_MONTH_FIRST };

/* Start it as {order}. It remembers the last time, to carry on past midnight. */
struct clock_reader {
    enum date_order order;
    bool has_begun;
    double day_start_s, time_of_day_s;
    long days[2]; /* of the last date, if its day came first and if its month did */
};

/* A date gives Unix time, and is taken as UTC unless it has a zone. Without a date, or with one
 * whose order is open, time counts from the first midnight. */
bool clock_read(struct clock_reader *reader, const char *text, double *t_s, struct error *err);
