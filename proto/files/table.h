/* Tables as people save them: commas, semicolons or tabs; quotes; decimal commas; empty rows. */
#pragma once

#include <csv.h>

#include "proto/files/lines.h"

struct table {
    struct lines *lines;
    int cell_count; /* in the present row */
    long header_line;

    struct csv_parser parser;
    char *text;
    size_t *starts;
    const char **cells;
    size_t text_size, text_capacity, start_capacity;
    bool row_ended;
    int column_count;
    char decimal_mark;
};

typedef bool header_test(struct table *table, const void *context);

/* Passes over any title. The header's cells, with the units from any row of them below, become the
 * present row. */
enum read_result table_find_header(struct table *table, struct lines *lines, header_test *is_header,
                                   const void *context, struct error *err);

/* Takes the present line of `lines` as the header, whose cells become the present row. */
void table_begin(struct table *table, struct lines *lines);
void table_release(struct table *table);

/* The next row that is not empty. */
enum read_result table_next(struct table *table, struct error *err);

/* Trimmed; empty past the end of the row. */
const char *table_cell(const struct table *table, int column);

/* All of the present row, until the next. */
const char *const *table_cells(struct table *table);

/* NAN for a cell that is empty or says that there is no value. The caller names the place. */
bool table_number(struct table *table, int column, double *value, struct error *err);
