/* Toolpaths that are rows of numbers: Abaqus event series and adamantine scan paths. */
#include <string.h>

#include "proto/base/text.h"
#include "sim/toolpath/readers.h"

enum { MOST_NUMBERS = 16, EVENT_NUMBERS = 5, FIVE_AXIS_NUMBERS = 9, SEGMENT_NUMBERS = 6 };

static const char separators[] = ", \t;";

struct numbers {
    int count;
    double at[MOST_NUMBERS];
};

static bool split_numbers(char *line, struct numbers *numbers, struct error *err)
{
    numbers->count = 0;
    char *rest = NULL;
    for (char *word = strtok_r(line, separators, &rest); word && numbers->count < MOST_NUMBERS;
         word = strtok_r(NULL, separators, &rest))
        if (!text_to_number(word, &numbers->at[numbers->count++]))
            return refuse(err, "\"%s\" in column %d is not a number", word, numbers->count);
    return true;
}

static bool starts_with_number(const char *line)
{
    line += strspn(line, separators);
    return *line && strchr("0123456789+-.", *line);
}

/* Passes over empty lines and comments, and over titles until the first row has been `begun`. */
static enum read_result next_numbers(struct lines *lines, bool begun, struct numbers *numbers,
                                     struct error *err)
{
    enum read_result result = READ_ONE;
    while ((result = lines_next(lines, err)) == READ_ONE) {
        char *line = lines->text + strspn(lines->text, separators);
        if (strncasecmp(line, "SCAN_PATH_END", strlen("SCAN_PATH_END")) == 0)
            return READ_END;
        if (*line && !strchr("*#", *line) && (begun || starts_with_number(line)))
            return split_numbers(line, numbers, err) ? READ_ONE : lines_fault(lines, err);
    }
    return result;
}

bool event_series_recognises(const char *line)
{
    char copy[256];
    struct numbers numbers;
    struct error unused;
    snprintf(copy, sizeof copy, "%s", line);
    return split_numbers(copy, &numbers, &unused) && numbers.count >= EVENT_NUMBERS - 1;
}

/* A row's power holds until the next row, and the beam is off before the first. */
static bool add_event(const struct numbers *row, const struct dialect *dialect, struct path *path,
                      double *held_w, struct error *err)
{
    if (row->count == FIVE_AXIS_NUMBERS)
        return refuse(err, "nine columns make this a five-axis path, and the beam can only point "
                           "down; expected time, x, y, z, power");
    if (row->count != EVENT_NUMBERS)
        return refuse(err, "the row has %d numbers; expected time, x, y, z, power", row->count);
    if (isnan(dialect->unit_mm))
        return refuse(err, "an event series does not say its unit of length; give units (mm, m or "
                           "inch) under [toolpath] in the job file");

    struct vec3 to =
        vec3_scale((struct vec3){row->at[1], row->at[2], row->at[3]}, dialect->unit_mm);
    double duration_s = row->at[0] - path_end(path).t_s;
    if (duration_s < -1e-9)
        return refuse(err, "time goes back from %g to %g", path_end(path).t_s, row->at[0]);
    if (path->count == 0 && !add_move(path, to, 0, 0, err))
        return false;
    double power_w = *held_w;
    *held_w = dialect_watts(dialect, row->at[4]);
    return add_move(path, to, greater(duration_s, 0), power_w, err);
}

bool event_series_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                       struct error *err)
{
    double held_w = 0;
    struct numbers row;
    enum read_result result = READ_ONE;
    while (result == READ_ONE && (result = next_numbers(lines, path->count, &row, err)) == READ_ONE)
        if (!add_event(&row, dialect, path, &held_w, err))
            result = lines_fault(lines, err);
    return result == READ_END;
}

bool scan_path_recognises(const char *line)
{
    return strcasestr(line, "number of path segments") ||
           (strcasestr(line, "mode") && strcasestr(line, "pmod"));
}

/* Mode 0 is a line at `param` m/s. Mode 1 is a point that is reached, or held, for `param` s. */
static bool add_segment(const struct numbers *row, const struct dialect *dialect, struct path *path,
                        struct error *err)
{
    if (row->count != SEGMENT_NUMBERS)
        return refuse(err, "the row has %d numbers; expected mode, x, y, z, pmod, param",
                      row->count);
    if (isnan(dialect->full_power_w))
        return refuse(err, "a scan path only scales the power; give full_power_w under [toolpath] "
                           "in the job file");
    double unit_mm = isnan(dialect->unit_mm) ? 1000 : dialect->unit_mm;
    struct vec3 to = vec3_scale((struct vec3){row->at[1], row->at[2], row->at[3]}, unit_mm);
    double power_w = dialect_watts(dialect, row->at[4]);
    double mode = row->at[0];
    double param = row->at[5];

    if (mode == 1 && param >= 0)
        return (path->count > 0 || add_move(path, to, 0, 0, err)) &&
               add_move(path, to, param, power_w, err);
    if (mode != 0 || param <= 0)
        return refuse(err, "mode %g with param %g; expected mode 0 and a speed, or 1 and a time",
                      mode, param);
    if (path->count == 0)
        return refuse(err, "the first row must be mode 1, to say where the beam starts");
    return add_move(path, to, vec3_distance(path_end(path).at, to) / (param * unit_mm), power_w,
                    err);
}

bool scan_path_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                    struct error *remark, struct error *err)
{
    struct numbers row = {0};
    enum read_result result = next_numbers(lines, false, &row, err);
    if (result == READ_FAILED)
        return false;
    if (row.count != 1 || row.at[0] < 0)
        return refuse(err, "%s:%ld: expected the number of segments", lines->name, lines->number);

    long count_line = lines->number;
    double stated = row.at[0];
    long rows = 0;
    while (result == READ_ONE && (result = next_numbers(lines, rows > 0, &row, err)) == READ_ONE)
        if ((double)++rows <= stated && !add_segment(&row, dialect, path, err))
            result = lines_fault(lines, err);
    if ((double)rows != stated)
        error_set(remark, true, "%s:%ld: the count is %.0f but %ld rows follow; %.0f were read",
                  lines->name, count_line, stated, rows, lesser(stated, (double)rows));
    return result == READ_END;
}
