#include "proto/files/mapping.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* Besides a quantity's own. The earlier of two columns' names is the likelier to be meant. */
static const char *const usual_names[SIGNAL_COUNT] = {
    [T_S] = " time timestamp time_stamp date_time datetime elapsed elapsed_time clock date ",
    [X_MM] = " pos_x x_pos position_x x_position actual_x x_actual ",
    [Y_MM] = " pos_y y_pos position_y y_position actual_y y_actual ",
    [Z_MM] = " pos_z z_pos position_z z_position actual_z z_actual ",
    [POWER_W] = " actual_power power_actual laser_power laser_power_setpoint power_setpoint ",
    [SPEED_MM_S] =
        " travel_speed scan_speed scanning_speed path_speed velocity feed_rate feedrate ",
    [WIRE_FEED_MM_S] = " wire_feed_rate wire_feed_speed wire_speed ",
    [FIRST_READING_SIGNAL + PEAK_TEMP_C] = " pyrometer ",
    [FIRST_OUTPUT_SIGNAL + PEAK_TEMP_C] = " peak_temperature ",
    [FIRST_OUTPUT_SIGNAL + BEAD_HEIGHT_MM] = " height layer_height ",
    [FIRST_OUTPUT_SIGNAL + BEAD_WIDTH_MM] = " layer_width ",
    [LASER_ON_SIGNAL] = " beam_on laser_enable laser_enabled emission ",
};

const struct quantity *signal_quantity(int signal)
{
    static const struct quantity laser_on = {"laser_on", 0, {-INFINITY, INFINITY}, true};
    if (signal < FIRST_READING_SIGNAL)
        return &input_quantities[signal];
    if (signal < FIRST_OUTPUT_SIGNAL)
        return &reading_quantities[signal - FIRST_READING_SIGNAL];
    return signal < LASER_ON_SIGNAL ? &output_quantities[signal - FIRST_OUTPUT_SIGNAL] : &laser_on;
}

static struct origin source_named(const char *name)
{
    struct origin source;
    name_simplify(name, source.name);
    source.unit = name_take_unit(source.name);
    return source;
}

bool origin_parse(const char *text, const char *quantity, struct origin *source, struct error *err)
{
    enum dimension dimension = source_named(quantity).unit.dimension;
    static const char joint[] = " in ";
    const char *last = NULL;
    for (const char *found = strstr(text, joint); found;
         found = strstr(found + strlen(joint), joint))
        last = found;
    *source = (struct origin){.unit = {DIMENSION_NONE, 1}};
    snprintf(source->name, sizeof source->name, "%.*s",
             (int)(last ? (size_t)(last - text) : strlen(text)), text);
    if (!last || dimension == DIMENSION_NONE)
        return true;

    char *unit_text = NULL;
    double factor = strtod(last + strlen(joint), &unit_text);
    factor = unit_text == last + strlen(joint) ? 1 : factor;
    source->unit = unit_written(unit_text);
    source->unit.scale *= factor;
    return (source->unit.dimension == dimension && isnormal(factor)) ||
           refuse(err, "\"%s\" is not a unit for it", last + strlen(joint));
}

static bool parse_source(const struct setting *setting, char *text, void *value, struct error *err)
{
    struct origin source;
    return text_setting.parse(setting, text, value, err) &&
           origin_parse(text, setting->key, &source, err);
}

void mapping_settings(struct setting rows[MAPPING_SETTINGS], size_t offset)
{
    static const struct setting_type source_setting = {parse_source, setting_write_text,
                                                       setting_has_text};
    static const struct choice orders[] = {
        {"day-first", DATES_DAY_FIRST}, {"month-first", DATES_MONTH_FIRST}, {0}};
    static const struct choice policies[] = {{"hold", EMPTY_HOLDS}, {"skip", EMPTY_SKIPS}, {0}};
    for (int signal = 0; signal < SIGNAL_COUNT; signal++)
        rows[signal] = (struct setting){"mapping",
                                        signal_quantity(signal)->name,
                                        &source_setting,
                                        offset + offsetof(struct mapping, sources) +
                                            (size_t)signal * PLAIN_NAME_SIZE,
                                        {0, PLAIN_NAME_SIZE - 1}};
    rows[SIGNAL_COUNT] =
        (struct setting){"mapping", "dates", &choice_setting,
                         offset + offsetof(struct mapping, dates), .choices = orders};
    rows[SIGNAL_COUNT + 1] =
        (struct setting){"mapping", "empty_cells", &choice_setting,
                         offset + offsetof(struct mapping, empty_cells), .choices = policies};
}

struct origin mapping_source(const struct mapping *mapping, int signal)
{
    struct origin source;
    struct error unused;
    origin_parse(mapping->sources[signal], signal_quantity(signal)->name, &source, &unused);
    return source;
}

enum { NO_MATCH = 1000 };

/* Lower is better. */
static int match_rank(const struct origin *own, int signal, const struct origin *column)
{
    if (column->unit.dimension != DIMENSION_NONE && column->unit.dimension != own->unit.dimension)
        return NO_MATCH;
    char spaced[PLAIN_NAME_SIZE + 2];
    snprintf(spaced, sizeof spaced, " %s ", column->name);
    const char *usual = usual_names[signal] ? strstr(usual_names[signal], spaced) : NULL;
    int rank = usual ? 1 + (int)(usual - usual_names[signal]) : NO_MATCH;
    rank = strcmp(column->name, own->name) == 0 ? 0 : rank;
    bool lacks_unit = column->unit.dimension != own->unit.dimension;
    return rank < NO_MATCH && lacks_unit ? rank + NO_MATCH / 2 : rank;
}

struct columns {
    const char *const *names;
    struct origin *parsed;
    int count;
};

struct match {
    int place, rival;
    struct unit unit;
};

/* A mapping may leave out the unit that ends a column's name. */
static int given_rank(const struct origin *given, const struct columns *columns, int column)
{
    char plain[PLAIN_NAME_SIZE];
    name_simplify(given->name, plain);
    if (strcasecmp(columns->names[column], given->name) == 0)
        return 0;
    const struct origin *parsed = &columns->parsed[column];
    return parsed->unit.dimension != DIMENSION_NONE && strcmp(parsed->name, plain) == 0 ? 1
                                                                                        : NO_MATCH;
}

static struct match find(const struct mapping *mapping, int signal, const struct columns *columns)
{
    struct origin own = source_named(signal_quantity(signal)->name);
    struct origin given = mapping_source(mapping, signal);
    struct match match = {-1, -1, given.unit};
    int best = NO_MATCH;
    for (int i = 0; i < columns->count; i++) {
        int rank = *given.name ? given_rank(&given, columns, i)
                               : match_rank(&own, signal, &columns->parsed[i]);
        if (rank == best && rank < NO_MATCH)
            match.rival = i;
        if (rank < best) {
            match =
                (struct match){i, -1, given.unit.dimension ? given.unit : columns->parsed[i].unit};
            best = rank;
        }
    }
    if (match.unit.dimension != own.unit.dimension)
        match.unit = (struct unit){DIMENSION_NONE, 1};
    return match;
}

static struct columns columns_of(const char *const *names, int count)
{
    struct columns columns = {names, allocate((size_t)count, sizeof(struct origin)), count};
    for (int i = 0; i < count; i++)
        columns.parsed[i] = source_named(names[i]);
    return columns;
}

int mapping_count_essentials(const struct mapping *mapping, const char *const *names, int count)
{
    struct columns columns = columns_of(names, count);
    int found = 0;
    for (int signal = 0; signal < SPEED_MM_S; signal++)
        found += find(mapping, signal, &columns).place >= 0;
    free(columns.parsed);
    return found;
}

/* A time may have no unit, since it may be a date. */
static bool bind_one(const struct mapping *mapping, int signal, const struct columns *columns,
                     bool is_needed, struct binding *binding, struct error *err)
{
    static const char advice[] = "under [mapping]";
    const char *name = signal_quantity(signal)->name;
    struct match match = find(mapping, signal, columns);
    bool has_unit =
        match.unit.dimension != DIMENSION_NONE || signal == T_S || signal == LASER_ON_SIGNAL;
    bool is_usable = match.place >= 0 && has_unit && match.rival < 0;
    binding->place[signal] = is_usable ? match.place : -1;
    binding->unit[signal] = match.unit;
    if (is_usable || (!is_needed && (match.place < 0 || (!has_unit && !*mapping->sources[signal]))))
        return true;
    if (match.place < 0 && *mapping->sources[signal])
        return refuse(err, "there is no \"%s\", which the mapping gives for %s",
                      mapping_source(mapping, signal).name, name);
    if (match.place < 0)
        return refuse(err, "nothing is called %s; if it has another name, give that %s", name,
                      advice);
    if (!has_unit)
        return refuse(err, "\"%s\" has no unit; give one %s, as in %s = %s in UNIT",
                      columns->names[match.place], advice, name, columns->names[match.place]);
    return refuse(err, "both \"%s\" and \"%s\" could be %s; say which %s",
                  columns->names[match.place], columns->names[match.rival], name, advice);
}

bool mapping_bind(const struct mapping *mapping, const char *const *names, int count,
                  unsigned needed, struct binding *binding, struct error *err)
{
    struct columns columns = columns_of(names, count);
    bool ok = true;
    for (int signal = 0; ok && signal < SIGNAL_COUNT; signal++) {
        /* Without its flag, a mapped power would seem to be always on. */
        bool is_needed =
            (signal < INPUT_COUNT && needed >> signal & 1) ||
            (signal == LASER_ON_SIGNAL && needed >> POWER_W & 1 && *mapping->sources[signal]);
        ok = bind_one(mapping, signal, &columns, is_needed, binding, err);
    }
    free(columns.parsed);
    return ok;
}

struct row binding_row(const struct binding *binding, const double values[SIGNAL_COUNT])
{
    struct row row;
    for (int signal = 0; signal < LASER_ON_SIGNAL; signal++) {
        struct unit unit = binding->unit[signal];
        double value = values[signal];
        if (unit.scale != 1 || unit.offset != 0)
            value = round_to_decimals(unit_convert(unit, value), signal_quantity(signal)->decimals);
        if (signal < FIRST_READING_SIGNAL)
            row.sample.input[signal] = value;
        else if (signal < FIRST_OUTPUT_SIGNAL)
            row.sample.reading[signal - FIRST_READING_SIGNAL] = value;
        else
            row.output[signal - FIRST_OUTPUT_SIGNAL] = value;
    }
    if (binding->place[LASER_ON_SIGNAL] >= 0 && !(fabs(values[LASER_ON_SIGNAL]) > 0))
        row.sample.input[POWER_W] = isnan(values[LASER_ON_SIGNAL]) ? NAN : 0;
    sample_zero_dark_power(&row.sample);
    return row;
}

bool flag_read(const char *text, double *value)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes"};
    int found = text_find(text, words, COUNT_OF(words));
    if (found >= 0)
        *value = found % 2;
    return found >= 0;
}
