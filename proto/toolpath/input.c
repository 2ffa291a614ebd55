#include "proto/toolpath/input.h"

#include <string.h>

#include "proto/ticker.h"
#include "proto/toolpath/readers.h"

enum format { UNKNOWN, EVENT_SERIES, GCODE, SCAN_PATH, RUN };

static const char *const format_names[] = {NULL, "event series", "G-code", "scan path", "run"};

enum { TELLING_LINES = 200 };

static enum format format_of_line(struct lines *lines, const struct mapping *mapping)
{
    const char *line = lines->text;
    struct table table;
    table_begin(&table, lines);
    bool is_header = (!strchr(";(*", line[0]) || strcasestr(line, "t_s")) &&
                     !scan_path_recognises(line) && !gcode_recognises(line) &&
                     run_is_header(&table, mapping);
    table_release(&table);
    if (is_header)
        return RUN;
    if (!strchr(";(", line[0]) && scan_path_recognises(line))
        return SCAN_PATH;
    if (gcode_recognises(line))
        return GCODE;
    return event_series_recognises(line) ? EVENT_SERIES : UNKNOWN;
}

/* Runs and scan paths have rows of numbers too, so a header outranks such rows. */
static bool recognise(struct lines *lines, const struct mapping *mapping, bool keeps_gcode,
                      enum format *format, struct error *err)
{
    bool has_gcode_comment = false;
    enum read_result result = READ_ONE;
    lines->is_keeping = true;
    while (*format != RUN && lines->number < TELLING_LINES &&
           (result = lines_next(lines, err)) == READ_ONE) {
        enum format found = format_of_line(lines, mapping);
        *format = found > *format ? found : *format;
        has_gcode_comment |= lines->text[0] && strchr(";(%", lines->text[0]);
    }
    if (*format == UNKNOWN && has_gcode_comment)
        *format = GCODE;
    lines_rewind(lines, keeps_gcode && *format == GCODE);
    return result != READ_FAILED &&
           (*format != UNKNOWN ||
            refuse(err,
                   "%s is not G-code, an event series, a scan path, or a run whose header "
                   "names t_s, x_mm, y_mm, z_mm and power_w",
                   lines->name));
}

/* Power that never passes 1 is a share of some power that the file does not give. */
static bool check_power(const struct input_file *input, struct error *err)
{
    double highest_w = path_summarise(&input->path).highest_power_w;
    const struct lines *lines = &input->lines;
    if (highest_w == 0)
        return refuse(err, "%s:%ld: the path ends without lighting the laser", lines->name,
                      lines->number);
    return highest_w > 1 ||
           refuse(err,
                  "%s:%ld: the path ends with no power above %g, which cannot be watts; give "
                  "full_power_w under [toolpath] in the job file",
                  lines->name, lines->number, highest_w);
}

static bool read_toolpath(struct input_file *input, enum format format,
                          const struct dialect *dialect, struct error *err)
{
    if (format == GCODE)
        return gcode_read(&input->lines, dialect, &input->path, err);
    if (format == SCAN_PATH)
        return scan_path_read(&input->lines, dialect, &input->path, &input->remark, err);
    return event_series_read(&input->lines, dialect, &input->path, err);
}

static bool open_file(struct input_file *input, const char *name, bool keeps_gcode,
                      const struct job *job, struct error *err)
{
    *input = (struct input_file){.cursor = {&input->path}};
    enum format format = UNKNOWN;
    if (!lines_open(&input->lines, name, err) ||
        !recognise(&input->lines, &job->mapping, keeps_gcode, &format, err))
        return false;
    input->format = format_names[format];
    input->is_run = format == RUN;
    if (input->is_run)
        return run_begin(&input->run, &input->lines, &job->mapping, err);
    return read_toolpath(input, format, &job->toolpath, err) && check_power(input, err);
}

bool input_open(struct input_file *input, const char *name, const struct job *job,
                struct error *err)
{
    return open_file(input, name, false, job, err);
}

bool input_open_to_edit(struct input_file *input, const char *name, const struct job *job,
                        struct error *err)
{
    return open_file(input, name, true, job, err);
}

void input_close(struct input_file *input)
{
    run_release(&input->run);
    lines_close(&input->lines);
    path_release(&input->path);
}

enum read_result input_next(struct input_file *input, struct row *row, struct error *err)
{
    if (input->is_run)
        return run_next(&input->run, row, err);
    if (input->next_tick == path_tick_count(&input->path))
        return READ_END;
    path_skip_to(&input->cursor, tick_time_s(input->next_tick++));
    *row = row_unknown();
    row->sample = path_sample(&input->cursor);
    row_round(row);
    return READ_ONE;
}

static bool follow_samples(struct path *path, const struct sample *before,
                           const struct sample *after, struct error *err)
{
    double duration_s = after->input[T_S] - path->start_s - path_end(path).t_s;
    struct vec3 reached = sample_reached(before, after);
    return add_move(path, reached, greater(duration_s, 0), before->input[POWER_W], err) &&
           (vec3_distance(reached, sample_position(after)) == 0 ||
            add_move(path, sample_position(after), 0, 0, err));
}

const struct path *input_path(struct input_file *input, struct error *err)
{
    struct path *path = &input->path;
    struct sample before = {0};
    struct row row;
    enum read_result result = input->is_run ? READ_ONE : READ_END;
    while (result == READ_ONE && (result = run_next(&input->run, &row, err)) == READ_ONE) {
        if (path->count == 0) {
            before = row.sample;
            path->start_s = before.input[T_S];
        }
        if (!follow_samples(path, &before, &row.sample, err))
            result = run_fault(&input->run, err);
        before = row.sample;
    }
    return result == READ_END ? path : NULL;
}

bool input_fault(const struct input_file *input, struct error *err)
{
    if (!input->is_run)
        return failed_at(err, "%s, at %g s", input->lines.name, input->cursor.t_s);
    run_fault(&input->run, err);
    return false;
}
