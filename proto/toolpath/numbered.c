/* Toolpaths that are rows of numbers: Abaqus event series, GAMMA's paths and adamantine scan paths.
 */
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "proto/toolpath/readers.h"

enum { MOST_NUMBERS = 16, EVENT_NUMBERS = 5, FIVE_AXIS_NUMBERS = 9, SEGMENT_NUMBERS = 6 };

static const char separators[] = ", \t;";

struct numbers {
    int count;
    double at[MOST_NUMBERS];
    bool has_commas;
};

static bool split_numbers(char *line, struct numbers *numbers, struct error *err)
{
    numbers->count = 0;
    numbers->has_commas = strchr(line, ',') != NULL;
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

struct events {
    struct event_row {
        long line;
        double t_s, power;
        struct vec3 at;
    } * at;
    size_t count, capacity;
    bool has_commas, has_only_flags;
};

static bool add_event(struct events *events, const struct numbers *row, long line,
                      struct error *err)
{
    if (row->count == FIVE_AXIS_NUMBERS)
        return refuse(err, "nine columns make this a five-axis path, and the beam can only point "
                           "down; expected time, x, y, z, power");
    if (row->count != EVENT_NUMBERS)
        return refuse(err, "the row has %d numbers; expected time, x, y, z, power", row->count);
    events->at = make_room(events->at, &events->capacity, events->count + 1, sizeof *events->at);
    events->at[events->count++] =
        (struct event_row){line, row->at[0], row->at[4], {row->at[1], row->at[2], row->at[3]}};
    events->has_commas |= row->has_commas;
    events->has_only_flags &= row->at[4] == 0 || row->at[4] == 1;
    return true;
}

/* Abaqus's rows have commas, and a power that holds from then on. GAMMA's have spaces, and a flag
 * for the move that ends there. A flag that is up at one end of the file tells them apart, since it
 * would be for no move in the other reading. 0 if nothing does. */
static enum row_power guess_row_power(const struct events *events, const char *name)
{
    const char *ending = strrchr(name, '.');
    if (ending && strcasecmp(ending, ".crs") == 0)
        return POWER_BEFORE_ROW;
    if (events->has_commas || !events->has_only_flags || events->at[0].power > 0)
        return POWER_AFTER_ROW;
    return events->at[events->count - 1].power > 0 ? POWER_BEFORE_ROW : 0;
}

static bool follow_event(const struct event_row *row, double power, const struct dialect *dialect,
                         struct path *path, struct error *err)
{
    if (isnan(dialect->unit_mm))
        return refuse(err, "an event series does not say its unit of length; give units (mm, m or "
                           "inch) under [toolpath] in the job file");
    struct vec3 to = vec3_scale(row->at, dialect->unit_mm);
    double duration_s = row->t_s - path_end(path).t_s;
    if (duration_s < -1e-9)
        return refuse(err, "time goes back from %g to %g", path_end(path).t_s, row->t_s);
    return (path->count > 0 || add_move(path, to, 0, 0, err)) &&
           add_move(path, to, greater(duration_s, 0), dialect_watts(dialect, power), err);
}

/* The beam is off before the first row. */
static bool follow_events(const struct events *events, const char *name,
                          const struct dialect *dialect, struct path *path, struct error *err)
{
    enum row_power row_power =
        dialect->row_power > 0 ? (enum row_power)dialect->row_power : guess_row_power(events, name);
    if (!row_power)
        return refuse(err,
                      "%s: a row's flag may be for the move after it, as in Abaqus, or the move "
                      "before it, as in GAMMA; give row_power (after or before) under [toolpath] "
                      "in the job file",
                      name);
    for (const struct event_row *row = events->at; row < events->at + events->count; row++) {
        double power = row == events->at ? 0 : row[row_power == POWER_AFTER_ROW ? -1 : 0].power;
        if (!follow_event(row, power, dialect, path, err))
            return failed_at(err, "%s:%ld", name, row->line);
    }
    return true;
}

bool event_series_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                       struct error *err)
{
    struct events events = {.has_only_flags = true};
    struct numbers row;
    enum read_result result = READ_ONE;
    while (result == READ_ONE &&
           (result = next_numbers(lines, events.count, &row, err)) == READ_ONE)
        if (!add_event(&events, &row, lines->number, err))
            result = lines_fault(lines, err);
    bool ok = result == READ_END &&
              (events.count == 0 || follow_events(&events, lines->name, dialect, path, err));
    free(events.at);
    return ok;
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
