#include "models/beads/fitting/bead_table.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "proto/files/table.h"

enum { FEWEST_TRIALS = 8, MOST_ROWS = 10000000 };

/* A column of the table, and how its values become the model's. */
struct place {
    int column;
    struct unit unit;
};

struct reading {
    struct lines lines;
    struct table table;
    const struct mapping *mapping;
    const struct bead_model *model;
    bool is_fitted;
    bool *has_numbers; /* by column */
    struct place settings[MOST_BEAD_SETTINGS], outputs[MOST_BEAD_OUTPUTS];
};

/* By its name; or else as the same quantity, in whatever unit or by whatever name the mapping
 * gives. */
static struct place place_of(const char *name, struct table *table, const struct mapping *mapping)
{
    for (int column = 0; column < table->cell_count; column++)
        if (bead_names_match(name, table_cell(table, column)))
            return (struct place){column, {DIMENSION_NONE, 1}};
    struct binding own;
    struct binding theirs;
    struct error unused;
    if (mapping_bind(&(struct mapping){0}, &name, 1, 0, &own, &unused) &&
        mapping_bind(mapping, table_cells(table), table->cell_count, 0, &theirs, &unused))
        for (int signal = 0; signal < SIGNAL_COUNT; signal++)
            if (own.place[signal] == 0 && theirs.place[signal] >= 0) {
                struct unit from = theirs.unit[signal];
                struct unit to = own.unit[signal];
                return (struct place){
                    theirs.place[signal],
                    {to.dimension, from.scale / to.scale, (from.offset - to.offset) / to.scale}};
            }
    return (struct place){-1};
}

static bool is_header(struct table *table, const void *context)
{
    const struct reading *reading = context;
    const struct bead_model *model = reading->model;
    for (int i = 0; table->cell_count >= 2 - reading->is_fitted &&
                    i < (reading->is_fitted ? model->setting_count : model->output_count);
         i++)
        if (place_of(reading->is_fitted ? model->setting_names[i] : model->output_names[i], table,
                     reading->mapping)
                .column >= 0)
            return true;
    return false;
}

static bool find_places(struct reading *reading, const char names[][PLAIN_NAME_SIZE], int count,
                        bool is_needed, struct place *places, struct error *err)
{
    for (int i = 0; i < count; i++) {
        places[i] = place_of(names[i], &reading->table, reading->mapping);
        char known[256];
        if (is_needed && places[i].column < 0)
            return refuse(err, "%s:%ld: there is no column \"%s\"; the columns are %s",
                          reading->lines.name, reading->table.header_line, names[i],
                          text_join(known, sizeof known, table_cells(&reading->table),
                                    reading->table.cell_count));
    }
    return true;
}

static bool read_header(struct reading *reading, struct error *err)
{
    const struct bead_model *model = reading->model;
    table_release(&reading->table);
    enum read_result result =
        table_find_header(&reading->table, &reading->lines, is_header, reading, err);
    if (result == READ_END)
        return refuse(err, "%s has no header with a column \"%s\"", reading->lines.name,
                      reading->is_fitted ? model->setting_names[0] : model->output_names[0]);
    return result == READ_ONE && find_places(reading, model->output_names, model->output_count,
                                             !reading->is_fitted, reading->outputs, err);
}

/* Looks through the rows for the columns in which some cell begins as a number does. */
static bool find_numbers(struct reading *reading, struct error *err)
{
    struct table *table = &reading->table;
    reading->has_numbers = allocate((size_t)table->column_count, sizeof(bool));
    enum read_result result = READ_ONE;
    int rows = 0;
    for (; rows < MOST_TRIALS && (result = table_next(table, err)) == READ_ONE; rows++)
        for (int column = 0; column < table->cell_count; column++) {
            const char *cell = table_cell(table, column);
            reading->has_numbers[column] |= isdigit((unsigned char)cell[strspn(cell, "+-.,")]) != 0;
        }
    return result != READ_FAILED &&
           (rows > 0 || refuse(err, "%s has a header but no rows", reading->lines.name));
}

static bool is_a_label(const char *name)
{
    static const char *const labels[] = {
        "",           "n",    "index", "trial", "run",     "bead",     "sample", "specimen", "test",
        "experiment", "date", "note",  "notes", "comment", "comments", "remark", "remarks"};
    static const char *const last_words[] = {"no", "nr", "number", "id"};
    char plain[PLAIN_NAME_SIZE];
    name_simplify(name, plain);
    const char *gap = strrchr(plain, '_');
    if (gap)
        plain[gap - plain] = '\0';
    bool is_listed =
        text_find(plain, labels, COUNT_OF(labels)) >= 0 && (*plain || strlen(name) < 2);
    return gap ? is_listed && text_find(gap + 1, last_words, COUNT_OF(last_words)) >= 0
               : is_listed || text_find(plain, last_words, COUNT_OF(last_words)) >= 0;
}

static void note_label(struct error *remark, const char *name)
{
    struct error before = *remark;
    error_set(remark, false, "%s \"%s\"",
              *before.text ? before.text : "taken for labels, not settings:", name);
}

/* A column that the mapping names takes our name, so that the daemon knows it. */
static bool name_settings(struct reading *reading, struct bead_model *model, struct error *remark,
                          struct error *err)
{
    struct table *table = &reading->table;
    for (int column = 0; column < table->cell_count; column++) {
        const char *name = table_cell(table, column);
        bool is_output = false;
        for (int i = 0; i < model->output_count; i++)
            is_output |= reading->outputs[i].column == column;
        bool is_label = !is_output && (is_a_label(name) || !reading->has_numbers[column]);
        if (is_label && *name)
            note_label(remark, name);
        if (is_output || is_label)
            continue;
        for (int signal = 0; signal < INPUT_COUNT; signal++)
            if (strcasecmp(mapping_source(reading->mapping, signal).name,
                           table_cell(table, column)) == 0)
                name = signal_quantity(signal)->name;
        const struct bead_model *named = model;
        if (model->setting_count == MOST_BEAD_SETTINGS ||
            bead_name_find(name, named->setting_names, model->setting_count) >= 0)
            return refuse(err,
                          "%s:%ld: column %d, \"%s\", repeats a name or is past the limit of %d "
                          "settings; choose some with --settings",
                          reading->lines.name, table->header_line, column + 1, name,
                          MOST_BEAD_SETTINGS);
        snprintf(model->setting_names[model->setting_count], PLAIN_NAME_SIZE, "%s", name);
        text_make_printable(model->setting_names[model->setting_count++]);
    }
    return model->setting_count > 0 ||
           refuse(err, "%s has no column of settings", reading->lines.name);
}

static bool read_cells(struct reading *reading, const char names[][PLAIN_NAME_SIZE],
                       const struct place *places, int count, bool is_needed, double *values,
                       struct error *err)
{
    for (int i = 0; i < count; i++) {
        bool ok = table_number(&reading->table, places[i].column, &values[i], err) &&
                  (!is_needed || !isnan(values[i]) || refuse(err, "the cell is empty")) &&
                  (!(fabs(values[i]) > 1e15) || refuse(err, "%g is too large", values[i]));
        if (!ok)
            return failed_at(err, "%s: row %ld, column %d (%s)", reading->lines.name,
                             reading->lines.number, places[i].column + 1, names[i]);
        values[i] = unit_convert(places[i].unit, values[i]);
    }
    return true;
}

static bool read_trials(struct reading *reading, struct bead_table *table, struct error *err)
{
    const struct bead_model *model = reading->model;
    size_t most = reading->is_fitted ? MOST_ROWS : MOST_TRIALS;
    if (!find_places(reading, model->setting_names, model->setting_count, true, reading->settings,
                     err))
        return false;
    enum read_result result = READ_ONE;
    while ((result = table_next(&reading->table, err)) == READ_ONE) {
        if (table->count == most)
            return refuse(err, "%s has more than the limit of %zu rows", reading->lines.name, most);
        table->trials =
            make_room(table->trials, &table->capacity, table->count + 1, sizeof *table->trials);
        struct trial *trial = &table->trials[table->count++];
        if (!read_cells(reading, model->setting_names, reading->settings, model->setting_count,
                        true, trial->settings, err) ||
            !read_cells(reading, model->output_names, reading->outputs, model->output_count, false,
                        trial->outputs, err))
            return false;
    }
    return result == READ_END;
}

static bool check_column(const struct reading *reading, const struct bead_table *table,
                         bool is_output, int index, struct range *range, struct error *err)
{
    const struct bead_model *model = reading->model;
    const char *name = is_output ? model->output_names[index] : model->setting_names[index];
    int column = (is_output ? reading->outputs : reading->settings)[index].column + 1;
    int known = 0;
    int needed = (int)greater(FEWEST_TRIALS, 2 * model->setting_count + 2);
    *range = EMPTY_RANGE;
    for (size_t row = 0; row < table->count; row++) {
        double value =
            (is_output ? table->trials[row].outputs : table->trials[row].settings)[index];
        known += !isnan(value);
        if (!isnan(value))
            range_include(range, value);
    }
    long first = reading->table.header_line + 1;
    if (known < needed)
        return refuse(
            err,
            "%s: column %d (%s) has only %d values, from row %ld on; a fit needs at least %d rows",
            reading->lines.name, column, name, known, first, needed);
    return range->low < range->high ||
           refuse(err,
                  "%s: column %d (%s) is %g in every row from %ld to %ld, so nothing can be "
                  "learned from it; remove it",
                  reading->lines.name, column, name, range->low, first, reading->lines.number);
}

bool bead_table_read(const char *path, const struct mapping *mapping, struct bead_model *model,
                     struct bead_table *table, struct error *err)
{
    struct reading reading = {.mapping = mapping, .model = model};
    bool ok = lines_open(&reading.lines, path, err);
    reading.lines.is_keeping = true;
    ok = ok && read_header(&reading, err) && find_numbers(&reading, err);
    lines_rewind(&reading.lines, false);
    ok = ok && read_header(&reading, err) &&
         (model->setting_count > 0 || name_settings(&reading, model, &table->remark, err)) &&
         read_trials(&reading, table, err);
    for (int i = 0; ok && i < model->output_count; i++)
        ok = check_column(&reading, table, true, i, &(struct range){0}, err);
    for (int i = 0; ok && i < model->setting_count; i++)
        ok = check_column(&reading, table, false, i, &model->tried[i], err);
    free(reading.has_numbers);
    table_release(&reading.table);
    lines_close(&reading.lines);
    return ok;
}

bool bead_table_read_for(const char *path, const struct mapping *mapping,
                         const struct bead_model *model, struct bead_table *table,
                         struct error *err)
{
    struct reading reading = {.mapping = mapping, .model = model, .is_fitted = true};
    bool ok = lines_open(&reading.lines, path, err) && read_header(&reading, err) &&
              read_trials(&reading, table, err);
    table_release(&reading.table);
    lines_close(&reading.lines);
    return ok;
}
