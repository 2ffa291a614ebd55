#include "proto/files/run.h"

#include <string.h>

#include "proto/base/text.h"

enum { LONGEST_TITLE_LINES = 200 };

bool run_is_header(const char *line)
{
    int named = 0;
    for (int i = 0; i < INPUT_COUNT; i++)
        named += strcasestr(line, input_quantities[i].name) != NULL;
    return named >= (strchr(";#(*", line[0]) ? POWER_W + 1 : 3); /* a comment may name some */
}

static bool find_columns(const struct table *table, const struct quantity *quantities, int count,
                         int *columns, struct error *err)
{
    for (int i = 0; i < count; i++) {
        columns[i] = -1;
        for (int column = 0; column < table->cell_count; column++) {
            if (strcasecmp(table_cell(table, column), quantities[i].name) != 0)
                continue;
            if (columns[i] >= 0)
                return refuse(err, "columns %d and %d are both %s", columns[i] + 1, column + 1,
                              quantities[i].name);
            columns[i] = column;
        }
        if (columns[i] < 0 && !quantities[i].optional)
            return refuse(err, "the header has no column %s", quantities[i].name);
    }
    return true;
}

bool run_begin(struct run_reader *reader, struct lines *lines, struct error *err)
{
    *reader = (struct run_reader){.latest_t_s = -INFINITY};
    enum read_result result = READ_ONE;
    do
        result = lines_next(lines, err);
    while (result == READ_ONE && !run_is_header(lines->text) &&
           lines->number < LONGEST_TITLE_LINES);
    if (result == READ_FAILED)
        return false;
    if (result == READ_END || !run_is_header(lines->text))
        return refuse(err, "%s is not a run: no header names t_s, x_mm, y_mm, z_mm and power_w",
                      lines->name);

    struct table *table = &reader->table;
    table_begin(table, lines);
    if (find_columns(table, input_quantities, INPUT_COUNT, reader->input_column, err) &&
        find_columns(table, reading_quantities, READING_COUNT, reader->reading_column, err) &&
        find_columns(table, output_quantities, OUTPUT_COUNT, reader->output_column, err))
        return true;
    lines_fault(lines, err);
    return false;
}

void run_release(struct run_reader *reader)
{
    table_release(&reader->table);
}

static bool read_values(struct table *table, const struct quantity *quantities, int count,
                        const int *columns, double *values, struct error *err)
{
    for (int i = 0; i < count; i++) {
        values[i] = NAN;
        if (columns[i] < 0)
            continue;
        if (!table_number(table, columns[i], &values[i], err))
            return failed_at(err, "column %d (%s)", columns[i] + 1, quantities[i].name);
        if (!quantity_check(&quantities[i], values[i], err))
            return failed_at(err, "column %d", columns[i] + 1);
    }
    return true;
}

static bool read_row(struct run_reader *reader, struct row *row, struct error *err)
{
    if (!read_values(&reader->table, input_quantities, INPUT_COUNT, reader->input_column,
                     row->sample.input, err) ||
        !read_values(&reader->table, reading_quantities, READING_COUNT, reader->reading_column,
                     row->sample.reading, err) ||
        !read_values(&reader->table, output_quantities, OUTPUT_COUNT, reader->output_column,
                     row->output, err))
        return false;
    double t_s = row->sample.input[T_S];
    if (t_s < reader->latest_t_s)
        return refuse(err, "t_s goes back from %.15g to %.15g", reader->latest_t_s, t_s);
    reader->latest_t_s = t_s;
    return true;
}

enum read_result run_next(struct run_reader *reader, struct row *row, struct error *err)
{
    enum read_result result = table_next(&reader->table, err);
    if (result == READ_END && isinf(reader->latest_t_s)) {
        error_set(err, true, "%s has a header but no rows", reader->table.lines->name);
        return READ_FAILED;
    }
    if (result == READ_ONE && !read_row(reader, row, err))
        return lines_fault(reader->table.lines, err);
    return result;
}
