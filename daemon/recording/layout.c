#include "daemon/recording/layout.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

enum { NAME_SIZE = 64, MOST_DECIMALS = 15, MOST_WORDS = 32 };
enum { MOST_FIELDS = INPUT_COUNT + READING_COUNT + 3 * OUTPUT_COUNT + 16 };

enum field_type { NUMBER, SWITCH, SEQ_HIGH, SEQ_LOW, QUALITY };

/* A part of an entry that has a column. */
struct field {
    char name[NAME_SIZE];
    int decimals;
    enum field_type type;
    size_t offset;
};

struct layout {
    enum entry_kind kind;
    char *text;
    int64_t id;
    int columns, *decimals;
    int column_of[MOST_FIELDS]; /* or -1 */
    enum quality qualities[MOST_WORDS];
};

static struct fields {
    int count;
    struct field at[MOST_FIELDS];
    struct layout *layout;
} known[ENTRY_KINDS];

#define AT(member) offsetof(struct entry, member)

static void add_field(enum entry_kind kind, const char *name, enum field_type type, size_t offset)
{
    struct field *field = &known[kind].at[known[kind].count++];
    *field = (struct field){.type = type, .offset = offset};
    snprintf(field->name, sizeof field->name, "%s", name);
}

/* The members of an array, which are `stride` bytes apart. */
static void add_numbers(enum entry_kind kind, const char *prefix, const struct quantity *quantities,
                        int count, size_t offset, size_t stride)
{
    for (int i = 0; i < count; i++) {
        struct field *field = &known[kind].at[known[kind].count++];
        *field =
            (struct field){.decimals = quantities[i].decimals, NUMBER, offset + (size_t)i * stride};
        snprintf(field->name, sizeof field->name, "%s%s", prefix, quantities[i].name);
    }
}

static void add_time(enum entry_kind kind, const char *name, size_t offset)
{
    add_numbers(kind, "", &(struct quantity){name, input_quantities[T_S].decimals}, 1, offset, 0);
}

static void list_sample_fields(enum entry_kind kind)
{
    const size_t number = sizeof(double);
    const size_t range = sizeof(struct range);
    add_numbers(kind, "", input_quantities, INPUT_COUNT, AT(telemetry.sample.input), number);
    add_numbers(kind, "", reading_quantities, READING_COUNT, AT(telemetry.sample.reading), number);
    add_field(kind, "seq_high", SEQ_HIGH, 0);
    add_field(kind, "seq_low", SEQ_LOW, 0);
    add_field(kind, "finished", SWITCH, AT(telemetry.is_last));
    add_time(kind, "clock_offset_s", AT(clock_offset_s));
    add_field(kind, "withdraws_previous", SWITCH, AT(withdraws_previous));
    add_field(kind, "quality", QUALITY, 0);
    add_field(kind, "settled", SWITCH, AT(prediction.is_settled));
    add_time(kind, "predicted.t_s", AT(prediction.row.sample.input[T_S]));
    add_numbers(kind, "predicted.", output_quantities, OUTPUT_COUNT, AT(prediction.row.output),
                number);
    add_numbers(kind, "low.", output_quantities, OUTPUT_COUNT, AT(prediction.interval[0].low),
                range);
    add_numbers(kind, "high.", output_quantities, OUTPUT_COUNT, AT(prediction.interval[0].high),
                range);
}

static void list_setpoint_fields(enum entry_kind kind)
{
    add_time(kind, "t_s", AT(setpoint.t_s));
    add_time(kind, "valid_for_s", AT(setpoint.valid_for_s));
    add_numbers(kind, "", &input_quantities[FIRST_SETTING], SETTING_COUNT, AT(setpoint.setting),
                sizeof(double));
    add_numbers(kind, "expected.", output_quantities, OUTPUT_COUNT, AT(setpoint.expected),
                sizeof(double));
    add_field(kind, "armed", SWITCH, AT(setpoint.is_armed));
    add_field(kind, "feasible", SWITCH, AT(setpoint.is_feasible));
}

/* A word of a later release is at least not `good`. */
static void parse_qualities(struct layout *layout, char *words)
{
    for (int i = 0; i < MOST_WORDS; i++) {
        const char *word = strsep(&words, " ");
        layout->qualities[i] = QUALITY_DOUBTFUL;
        for (int quality = 0; word && quality < QUALITY_COUNT; quality++)
            if (strcmp(word, quality_names[quality]) == 0)
                layout->qualities[i] = quality;
    }
}

static bool parse_column(struct layout *layout, char *line)
{
    const struct fields *fields = &known[layout->kind];
    const char *name = strsep(&line, " ");
    if (!line)
        return false;
    long decimals = strtol(strsep(&line, " "), NULL, 10);
    for (int i = 0; i < fields->count; i++)
        if (strcmp(name, fields->at[i].name) == 0) {
            layout->column_of[i] = layout->columns;
            if (fields->at[i].type == QUALITY)
                parse_qualities(layout, line);
        }
    layout->decimals[layout->columns++] = (int)decimals;
    return decimals >= 0 && decimals <= MOST_DECIMALS;
}

static struct layout *parse(enum entry_kind kind, const char *text)
{
    struct layout *layout = allocate(1, sizeof *layout);
    *layout = (struct layout){kind, allocate_text("%s", text),
                              (int64_t)(bytes_hash(text, strlen(text)) >> 11),
                              .decimals = allocate(strlen(text) + 1, sizeof(int))};
    for (int i = 0; i < MOST_FIELDS; i++)
        layout->column_of[i] = -1;
    char *copy = allocate_text("%s", text);
    bool ok = *copy;
    for (char *rest = copy; ok && rest && *rest;)
        ok = parse_column(layout, strsep(&rest, "\n"));
    free(copy);
    if (ok)
        return layout;
    layout_destroy(layout);
    return NULL;
}

static void list_fields(void)
{
    list_sample_fields(ENTRY_SAMPLE);
    list_setpoint_fields(ENTRY_SETPOINT);
    for (int kind = 0; kind < ENTRY_KINDS; kind++) {
        char *text = NULL;
        size_t size = 0;
        FILE *file = open_memstream(&text, &size);
        for (const struct field *field = known[kind].at; field < known[kind].at + known[kind].count;
             field++) {
            fprintf(file, "%s %d", field->name, field->decimals);
            for (int i = 0; field->type == QUALITY && i < QUALITY_COUNT; i++)
                fprintf(file, " %s", quality_names[i]);
            fputc('\n', file);
        }
        fclose(file);
        known[kind].layout = parse(kind, text);
        free(text);
    }
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

const struct layout *layout_of(enum entry_kind kind)
{
    pthread_once(&once, list_fields);
    return known[kind].layout;
}

struct layout *layout_parse(enum entry_kind kind, const char *text)
{
    pthread_once(&once, list_fields);
    return parse(kind, text);
}

void layout_destroy(struct layout *layout)
{
    if (!layout)
        return;
    free(layout->text);
    free(layout->decimals);
    free(layout);
}

const char *layout_text(const struct layout *layout)
{
    return layout->text;
}

int64_t layout_id(const struct layout *layout)
{
    return layout->id;
}

struct sheet layout_sheet(const struct layout *layout)
{
    return (struct sheet){layout->columns, layout->decimals};
}

static double value_of(const struct field *field, const struct entry *entry)
{
    const void *member = (const char *)entry + field->offset;
    uint64_t seq = entry->telemetry.seq;
    if (field->type == NUMBER)
        return *(const double *)member;
    if (field->type == SWITCH)
        return *(const bool *)member;
    if (field->type == QUALITY)
        return entry->has_prediction ? (double)entry->prediction.quality : NAN;
    return entry->telemetry.has_seq ? (double)(uint32_t)(field->type == SEQ_HIGH ? seq >> 32 : seq)
                                    : NAN;
}

void layout_add_entry(enum entry_kind kind, const struct entry *entry, struct sheet *sheet)
{
    const struct fields *fields = &known[kind];
    double *row = sheet_add_rows(sheet, 1);
    for (int i = 0; i < fields->count; i++) {
        bool is_absent = !entry->has_prediction && fields->at[i].offset >= AT(prediction);
        row[i] = is_absent ? NAN : value_of(&fields->at[i], entry);
    }
}

static void set_field(const struct layout *layout, const struct field *field, double value,
                      struct entry *entry)
{
    void *member = (char *)entry + field->offset;
    if (field->type == NUMBER) {
        *(double *)member = value;
    } else if (field->type == SWITCH) {
        *(bool *)member = value > 0;
    } else if (field->type == QUALITY) {
        entry->has_prediction = value >= 0 && value < MOST_WORDS;
        entry->prediction.quality = entry->has_prediction ? layout->qualities[(int)value] : 0;
    } else if (value >= 0 && value <= UINT32_MAX) {
        entry->telemetry.has_seq = true;
        entry->telemetry.seq |= (uint64_t)value << (field->type == SEQ_HIGH ? 32 : 0);
    }
}

void layout_read_entry(const struct layout *layout, const double *row, struct entry *entry)
{
    const struct fields *fields = &known[layout->kind];
    *entry = (struct entry){0};
    for (int i = 0; i < fields->count; i++)
        set_field(layout, &fields->at[i],
                  layout->column_of[i] < 0 ? NAN : row[layout->column_of[i]], entry);
    double t_s = entry->prediction.row.sample.input[T_S];
    entry->prediction.row.sample = entry->telemetry.sample;
    entry->prediction.row.sample.input[T_S] = t_s;
}
