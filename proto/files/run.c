#include "proto/files/run.h"

#include <string.h>

bool run_is_header(struct table *table, const void *mapping)
{
    return mapping_count_essentials(mapping, table_cells(table), table->cell_count) >= 3;
}

bool run_begin(struct run_reader *reader, struct lines *lines, const struct mapping *mapping,
               struct error *err)
{
    struct table *table = &reader->table;
    *reader = (struct run_reader){.clock = {(enum date_order)mapping->dates},
                                  .empty_cells = (enum empty_cells)mapping->empty_cells,
                                  .latest_t_s = -INFINITY};
    for (int signal = 0; signal < SIGNAL_COUNT; signal++)
        reader->values[signal] = NAN;
    enum read_result result = table_find_header(table, lines, run_is_header, mapping, err);
    if (result == READ_END)
        return refuse(err, "%s is not a run: no header names t_s, x_mm, y_mm, z_mm and power_w",
                      lines->name);
    if (result == READ_ONE && !mapping_bind(mapping, table_cells(table), table->cell_count,
                                            ESSENTIAL_SIGNALS, &reader->binding, err))
        return failed_at(err, "%s:%ld", lines->name, table->header_line);
    return result == READ_ONE;
}

void run_release(struct run_reader *reader)
{
    table_release(&reader->table);
    stamps_release(&reader->stamps);
}

static bool read_time(struct run_reader *reader, double *value, struct error *err)
{
    int column = reader->binding.place[T_S];
    const char *cell = table_cell(&reader->table, column);
    struct unit *unit = &reader->binding.unit[T_S];
    if (strchr(cell, ':')) {
        *unit = (struct unit){DIMENSION_TIME, 1};
        return clock_read(&reader->clock, cell, value, err);
    }
    return table_number(&reader->table, column, value, err) &&
           (unit->dimension == DIMENSION_TIME || isnan(*value) ||
            refuse(err, "the column has no unit; give one under [mapping] in the job file, as in "
                        "t_s = NAME in ms"));
}

static bool read_values(struct run_reader *reader, double values[SIGNAL_COUNT], struct error *err)
{
    for (int signal = 0; signal < SIGNAL_COUNT; signal++) {
        int column = reader->binding.place[signal];
        values[signal] = NAN;
        if (column < 0 || (signal == LASER_ON_SIGNAL &&
                           flag_read(table_cell(&reader->table, column), &values[signal])))
            continue;
        if (signal == T_S ? !read_time(reader, values, err)
                          : !table_number(&reader->table, column, &values[signal], err))
            return failed_at(err, "column %d (%s)", column + 1, signal_quantity(signal)->name);
    }
    return true;
}

static bool is_held(int signal)
{
    return (signal > T_S && signal < INPUT_COUNT) || signal == LASER_ON_SIGNAL;
}

/* A row that has only a time says nothing. One that lacks only some inputs could mean several
 * things. */
static bool fill_gaps(struct run_reader *reader, double values[SIGNAL_COUNT], bool *is_sample,
                      struct error *err)
{
    int missing = -1;
    bool has_any = false;
    for (int signal = SIGNAL_COUNT - 1; signal >= 0; signal--) {
        has_any |= is_held(signal) && !isnan(values[signal]);
        if (reader->empty_cells == EMPTY_HOLDS && is_held(signal))
            values[signal] = reader->values[signal] =
                isnan(values[signal]) ? reader->values[signal] : values[signal];
        bool is_essential = signal < SPEED_MM_S || signal == LASER_ON_SIGNAL;
        if (is_essential && reader->binding.place[signal] >= 0 && isnan(values[signal]))
            missing = signal;
    }
    *is_sample = has_any && missing < 0;
    if (!has_any || missing < 0 || (reader->empty_cells != EMPTY_REFUSED && missing != T_S))
        return true;
    return refuse(err, "column %d (%s) is empty%s", reader->binding.place[missing] + 1,
                  signal_quantity(missing)->name,
                  missing == T_S
                      ? ""
                      : "; if that means unchanged, or that the row should be left out, give "
                        "empty_cells as hold or skip under [mapping] in the job file");
}

static bool check_row(struct run_reader *reader, const struct row *row, struct error *err)
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!quantity_check(&output_quantities[i], row->output[i], err))
            return false;
    double t_s = row->sample.input[T_S];
    if (t_s < reader->latest_t_s)
        return refuse(err, "t_s goes back from %.15g to %.15g", reader->latest_t_s, t_s);
    reader->latest_t_s = t_s;
    return sample_check(&row->sample, err);
}

static enum read_result read_row(struct run_reader *reader, struct row *row, struct error *err)
{
    double values[SIGNAL_COUNT];
    for (bool is_sample = false; !is_sample;) {
        enum read_result result = table_next(&reader->table, err);
        if (result == READ_END && isinf(reader->latest_t_s)) {
            error_set(err, true, "%s has a header but no complete row", reader->table.lines->name);
            return READ_FAILED;
        }
        if (result != READ_ONE)
            return result;
        if (!read_values(reader, values, err) || !fill_gaps(reader, values, &is_sample, err))
            return lines_fault(reader->table.lines, err);
    }
    *row = binding_row(&reader->binding, values);
    return check_row(reader, row, err) ? READ_ONE : lines_fault(reader->table.lines, err);
}

enum read_result run_next(struct run_reader *reader, struct row *row, struct error *err)
{
    const struct stamped_row *next = NULL;
    while (!(next = stamps_next(&reader->stamps))) {
        struct stamped_row read;
        enum read_result result = reader->has_ended ? READ_END : read_row(reader, &read.row, err);
        if (result == READ_FAILED || reader->has_ended)
            return result;
        read.line = reader->table.lines->number;
        reader->has_ended = result == READ_END;
        if (!stamps_add(&reader->stamps, reader->has_ended ? NULL : &read, err))
            return lines_fault(reader->table.lines, err);
    }
    *row = next->row;
    reader->line = next->line;
    return READ_ONE;
}

enum read_result run_fault(const struct run_reader *reader, struct error *err)
{
    error_prefix(err, "%s:%ld", reader->table.lines->name, reader->line);
    return READ_FAILED;
}
