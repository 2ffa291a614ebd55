#include "proto/clock_text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"

enum { DAY_S = 86400, NO_DAY = -1000000 };

static const char *const plain_dates[] = {"%Y-%m-%d",  "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y",
                                          "%d.%m.%y",  "%d-%b-%Y", "%d-%b-%y", "%d %b %Y",
                                          "%b %d, %Y", "%b %d %Y"};
static const char *const open_dates[2][4] = {{"%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"},
                                             {"%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y"}};

/* Days since 1970, or NO_DAY. Moves `rest` past the date. */
static long read_date(const char *text, const char *const *formats, int count, const char **rest)
{
    for (int i = 0; i < count; i++) {
        struct tm date = {0};
        const char *end = strptime(text, formats[i], &date);
        int day = date.tm_mday;
        if (!end || date.tm_year < 0 || !strchr(" T,_", *end))
            continue;
        time_t seconds = timegm(&date);
        if (date.tm_mday != day)
            continue;
        *rest = end + strspn(end, " T,_");
        return seconds / DAY_S;
    }
    return NO_DAY;
}

static bool read_zone(const char *text, double *seconds)
{
    struct tm zone = {0};
    text += strspn(text, " ");
    const char *end = strcasecmp(text, "UTC") == 0 || !*text ? "" : strptime(text, "%z", &zone);
    *seconds -= (double)zone.tm_gmtoff;
    return end && !*end;
}

/* A date needs only hours and minutes after it. Alone, 12:30 could as well be minutes and seconds.
 */
static bool read_time(const char *text, bool follows_date, double *seconds)
{
    struct tm time = {0};
    const char *rest = strptime(text, "%H:%M:%S", &time);
    if (!rest && follows_date)
        rest = strptime(text, "%H:%M", &time);
    if (!rest)
        return false;
    double fraction = 0;
    if (*rest == '.' || *rest == ',' || *rest == ':')
        for (int place = 1; isdigit((unsigned char)*++rest); place++)
            fraction += (*rest - '0') / pow(10, place);
    rest += strspn(rest, " ");
    bool is_after_noon = strncasecmp(rest, "PM", 2) == 0;
    if (is_after_noon || strncasecmp(rest, "AM", 2) == 0) {
        time.tm_hour = time.tm_hour % 12 + 12 * is_after_noon;
        rest += 2;
    }
    *seconds = time.tm_hour * 3600.0 + time.tm_min * 60.0 + time.tm_sec + fraction;
    return read_zone(rest, seconds);
}

/* Only the step from one date to the next matters, and usually just one order makes it a day. */
static bool step_open_date(struct clock_reader *reader, const long days[2], const char *text,
                           struct error *err)
{
    long steps[2];
    for (int order = 0; order < 2; order++) {
        bool is_valid = days[order] != NO_DAY && reader->days[order] != NO_DAY &&
                        days[order] >= reader->days[order];
        steps[order] = is_valid ? days[order] - reader->days[order] : -1;
    }
    long step = steps[0] == 1 || steps[1] < 0 ? steps[0] : steps[1];
    if (reader->has_begun && step != 1 && steps[0] >= 0 && steps[1] >= 0 && steps[0] != steps[1])
        return refuse(err,
                      "\"%s\" could have its day or its month first; give dates as day-first or "
                      "month-first under [mapping]",
                      text);
    reader->day_start_s += reader->has_begun ? (double)step * DAY_S : 0;
    memcpy(reader->days, days, sizeof reader->days);
    return true;
}

bool clock_read(struct clock_reader *reader, const char *text, double *t_s, struct error *err)
{
    const char *time = text;
    long day = read_date(text, plain_dates, COUNT_OF(plain_dates), &time);
    long days[2] = {NO_DAY, NO_DAY};
    for (int order = 0; day == NO_DAY && order < 2; order++)
        if (reader->order == DATES_UNSTATED || (int)reader->order == DATES_DAY_FIRST + order)
            days[order] = read_date(text, open_dates[order], COUNT_OF(open_dates[0]), &time);
    if (day == NO_DAY && reader->order != DATES_UNSTATED)
        day = days[reader->order - DATES_DAY_FIRST];

    double time_of_day_s = 0;
    if (!read_time(time, time != text, &time_of_day_s))
        return refuse(err, "\"%s\" is not a number, a time such as 14:05:09, or a date and time",
                      text);
    if (day != NO_DAY)
        reader->day_start_s = (double)day * DAY_S;
    else if (time != text && !step_open_date(reader, days, text, err))
        return false;
    else if (time == text && reader->has_begun &&
             time_of_day_s < reader->time_of_day_s - DAY_S / 2.0)
        reader->day_start_s += DAY_S;
    reader->has_begun = true;
    reader->time_of_day_s = time_of_day_s;
    *t_s = rint((reader->day_start_s + time_of_day_s) * 1e6) / 1e6;
    return true;
}
