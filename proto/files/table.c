#include "proto/files/table.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "proto/units.h"

enum { LONGEST_ROW = 1 << 20, LONGEST_TITLE_LINES = 200 };

/* Returns where its trimmed copy starts. */
static size_t store_text(struct table *table, const char *bytes, size_t size)
{
    table->text = make_room(table->text, &table->text_capacity, table->text_size + size + 1, 1);
    char *cell = table->text + table->text_size;
    if (size > 0)
        memcpy(cell, bytes, size);
    cell[size] = '\0';
    table->text_size += size + 1;
    return (size_t)(text_trim(cell) - table->text);
}

static void on_cell(void *bytes, size_t size, void *context)
{
    struct table *table = context;
    table->starts = make_room(table->starts, &table->start_capacity, (size_t)table->cell_count + 1,
                              sizeof *table->starts);
    table->starts[table->cell_count++] = store_text(table, bytes, size);
}

static void on_row_end(int terminator, void *context)
{
    ((struct table *)context)->row_ended = true;
}

static void parse_line(struct table *table)
{
    const char *line = table->lines->text;
    csv_parse(&table->parser, line, strlen(line), on_cell, on_row_end, table);
    csv_parse(&table->parser, "\n", 1, on_cell, on_row_end, table);
}

static void clear_row(struct table *table)
{
    table->cell_count = 0;
    table->text_size = 0;
    table->row_ended = false;
}

static unsigned char commonest_separator(const char *line)
{
    int counts[256] = {0};
    bool quoted = false;
    for (; *line; line++) {
        quoted ^= *line == '"';
        counts[(unsigned char)*line] += !quoted;
    }
    unsigned char best = ',';
    for (const unsigned char *other = (const unsigned char *)";\t|"; *other; other++)
        if (counts[*other] > counts[best])
            best = *other;
    return best;
}

void table_begin(struct table *table, struct lines *lines)
{
    *table = (struct table){.lines = lines, .header_line = lines->number};
    csv_init(&table->parser, CSV_REPALL_NL);
    csv_set_delim(&table->parser, commonest_separator(lines->text));
    parse_line(table);
    table->column_count = table->cell_count;
}

void table_release(struct table *table)
{
    csv_free(&table->parser);
    free(table->text);
    free(table->starts);
    free(table->cells);
    *table = (struct table){0};
}

static bool has_only_digits_and_marks(const char *cell)
{
    static const char digits_and_marks[] = "+-0123456789.,' \xc2\xa0\xe2\x80\xaf";
    return !cell[strspn(cell, digits_and_marks)] && strpbrk(cell, "0123456789") &&
           !strpbrk(cell + 1, "+-");
}

static bool is_units_row(const struct table *row)
{
    int units = 0;
    for (int column = 0; column < row->cell_count; column++) {
        if (has_only_digits_and_marks(table_cell(row, column)))
            return false;
        units += unit_written(table_cell(row, column)).dimension != DIMENSION_NONE;
    }
    return units >= 2;
}

static bool join_unit(struct table *table, int column, const char *unit_text, struct error *err)
{
    char plain[PLAIN_NAME_SIZE];
    const char *name = table_cell(table, column);
    name_simplify(name, plain);
    struct unit own = name_take_unit(plain);
    struct unit below = unit_written(unit_text);
    bool is_same =
        own.dimension == below.dimension && own.scale == below.scale && own.offset == below.offset;
    if (is_same || !*unit_text || strcmp(unit_text, "-") == 0)
        return true;
    if (own.dimension == below.dimension || strchr(unit_text, '%'))
        return refuse(err, "column %d is called \"%s\", but its unit is given as %s", column + 1,
                      name, unit_text);
    if (below.dimension == DIMENSION_NONE)
        return true;
    char *joined = allocate_text("%s %s", name, unit_text);
    table->starts[column] = store_text(table, joined, strlen(joined));
    free(joined);
    return true;
}

/* Loggers often put the units on a row of their own. Each then becomes the end of its name. */
static enum read_result take_units_row(struct table *table, struct error *err)
{
    enum read_result result = lines_next(table->lines, err);
    if (result != READ_ONE)
        return result == READ_END ? READ_ONE : result;
    struct table row;
    table_begin(&row, table->lines);
    bool has_units = is_units_row(&row);
    if (!has_units)
        lines_put_back(table->lines);
    for (int column = 0; has_units && result == READ_ONE && column < table->cell_count; column++)
        if (!join_unit(table, column, table_cell(&row, column), err))
            result = lines_fault(table->lines, err);
    table_release(&row);
    return result;
}

enum read_result table_find_header(struct table *table, struct lines *lines, header_test *is_header,
                                   const void *context, struct error *err)
{
    while (lines->number < LONGEST_TITLE_LINES) {
        enum read_result result = lines_next(lines, err);
        if (result != READ_ONE)
            return result;
        table_begin(table, lines);
        if (is_header(table, context))
            return take_units_row(table, err);
        table_release(table);
    }
    return READ_END;
}

const char *const *table_cells(struct table *table)
{
    free(table->cells);
    table->cells = allocate((size_t)table->cell_count, sizeof *table->cells);
    for (int column = 0; column < table->cell_count; column++)
        table->cells[column] = table_cell(table, column);
    return table->cells;
}

/* A quoted cell may run over several lines. */
static enum read_result read_row(struct table *table, struct error *err)
{
    long first_line = table->lines->number + 1;
    size_t size = 0;
    for (clear_row(table); !table->row_ended; parse_line(table)) {
        enum read_result result = lines_next(table->lines, err);
        if (result == READ_FAILED || (result == READ_END && size == 0))
            return result;
        size += strlen(table->lines->text) + 1;
        if (result == READ_END || size > LONGEST_ROW) {
            error_set(err, true, "%s:%ld: a quotation mark is never closed", table->lines->name,
                      first_line);
            return READ_FAILED;
        }
    }
    return READ_ONE;
}

/* A spreadsheet's errors, such as #DIV/0!, #N/A and ####, begin as a comment does. */
static bool is_comment(const struct table *table)
{
    const char *cell = table_cell(table, 0);
    if (*cell != '#')
        return false;
    bool is_error = strcasecmp(cell, "#N/A") == 0 || strchr("!?#", cell[strlen(cell) - 1]);
    return !is_error || !cell[1] || strchr(cell, ' ') || table->cell_count == 1;
}

enum read_result table_next(struct table *table, struct error *err)
{
    do {
        enum read_result result = read_row(table, err);
        if (result != READ_ONE)
            return result;
        while (table->cell_count > 0 && !*table_cell(table, table->cell_count - 1))
            table->cell_count--;
    } while (table->cell_count == 0 || is_comment(table));

    if (table->cell_count <= table->column_count)
        return READ_ONE;
    error_set(err, true, "the row has %d cells, but the header has %d", table->cell_count,
              table->column_count);
    return lines_fault(table->lines, err);
}

const char *table_cell(const struct table *table, int column)
{
    return column >= 0 && column < table->cell_count ? table->text + table->starts[column] : "";
}

/* Where commas also part the cells, a quoted "1,070" more likely has its thousands grouped. */
static bool is_decimal_comma(struct table *table, const char *cell, const char *comma)
{
    return csv_get_delim(&table->parser) != ',' || table->decimal_mark == ',' ||
           strlen(comma + 1) != 3 || cell[*cell == '-'] == '0';
}

bool table_number(struct table *table, int column, double *value, struct error *err)
{
    static const char *const no_value[] = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"};
    const char *cell = table_cell(table, column);
    const char *mark = strpbrk(cell, ".,");
    char pointed[NUMBER_TEXT_SIZE];
    const char *digits = cell;
    if (mark && *mark == ',' && is_decimal_comma(table, cell, mark) &&
        snprintf(pointed, sizeof pointed, "%s", cell) < (int)sizeof pointed) {
        pointed[mark - cell] = '.';
        digits = pointed;
    }
    if (!text_to_number(digits, value)) {
        *value = NAN;
        return text_find(cell, no_value, COUNT_OF(no_value)) >= 0 ||
               refuse(err, "\"%s\" is not a number%s", cell,
                      has_only_digits_and_marks(cell)
                          ? "; save the file without thousands separators"
                          : "");
    }
    /* Where both marks appear, one of them groups thousands, and 1.000 could be either. */
    if (mark && table->decimal_mark && *mark != table->decimal_mark)
        return refuse(err,
                      "\"%s\" has '%c' where earlier numbers have '%c'; save the file without "
                      "thousands separators",
                      cell, *mark, table->decimal_mark);
    if (mark)
        table->decimal_mark = *mark;
    return true;
}
