#include "proto/files/settings.h"

#include <ini.h>
#include <string.h>
#include <strings.h>

#include "proto/base/memory.h"
#include "proto/base/text.h"

enum { LONGEST_LINE = 4096, MOST_NAMES = 64 };

bool setting_number(const char *text, struct range allowed, double *value, struct error *err)
{
    if (!text_to_number(text, value))
        return refuse(err, "\"%s\" is not a number%s", text,
                      strchr(text, ',') ? "; write decimals with a point" : "");
    if (!range_holds(allowed, *value))
        return refuse(err, "%s is out of range; expected %g to %g", text, allowed.low,
                      allowed.high);
    return true;
}

static bool parse_number(const struct setting *setting, char *text, void *value, struct error *err)
{
    return setting_number(text, setting->allowed, value, err);
}

static void write_number(const struct setting *setting, const void *value, FILE *file)
{
    fprintf(file, "%.12g", *(const double *)value);
}

static bool starts_with_number(const void *value)
{
    return !isnan(*(const double *)value);
}

static bool parse_range(const struct setting *setting, char *text, void *value, struct error *err)
{
    struct range *range = value;
    char *rest = NULL;
    const char *low = strtok_r(text, " \t,", &rest);
    const char *high = strtok_r(NULL, " \t,", &rest);
    if (!low || !high || strtok_r(NULL, " \t,", &rest))
        return refuse(err, "expected two numbers, low then high");
    return setting_number(low, setting->allowed, &range->low, err) &&
           setting_number(high, setting->allowed, &range->high, err) &&
           (range->low < range->high || refuse(err, "%s is not below %s", low, high));
}

static void write_range(const struct setting *setting, const void *value, FILE *file)
{
    const struct range *range = value;
    fprintf(file, "%.12g %.12g", range->low, range->high);
}

static bool parse_choice(const struct setting *setting, char *text, void *value, struct error *err)
{
    const char *words[MOST_NAMES];
    int count = 0;
    for (; setting->choices[count].word; count++)
        words[count] = setting->choices[count].word;
    int found = text_find(text, words, count);
    char known[256];
    if (found < 0)
        return refuse(err, "\"%s\" is not one of %s", text,
                      text_join(known, sizeof known, words, count));
    *(double *)value = setting->choices[found].value;
    return true;
}

static void write_choice(const struct setting *setting, const void *value, FILE *file)
{
    const struct choice *choice = setting->choices;
    while (choice[1].word && choice->value != *(const double *)value)
        choice++;
    fputs(choice->word, file);
}

static bool parse_switch(const struct setting *setting, char *text, void *value, struct error *err)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    int found = text_find(text, words, COUNT_OF(words));
    *(bool *)value = found % 2 == 1;
    return found >= 0 || refuse(err, "\"%s\" is not yes or no", text);
}

static void write_switch(const struct setting *setting, const void *value, FILE *file)
{
    fputs(*(const bool *)value ? "yes" : "no", file);
}

static bool parse_text(const struct setting *setting, char *text, void *value, struct error *err)
{
    size_t longest = (size_t)setting->allowed.high;
    return (size_t)snprintf(value, longest + 1, "%s", text) <= longest ||
           refuse(err, "it is longer than %zu characters", longest);
}

static void write_text(const struct setting *setting, const void *value, FILE *file)
{
    fputs(value, file);
}

static bool has_text(const void *value)
{
    return *(const char *)value != '\0';
}

const struct setting_type number_setting = {parse_number, write_number, starts_with_number};
const struct setting_type range_setting = {parse_range, write_range, starts_with_number};
const struct setting_type choice_setting = {parse_choice, write_choice, starts_with_number};
const struct setting_type switch_setting = {parse_switch, write_switch, NULL};
const struct setting_type text_setting = {parse_text, write_text, has_text};

struct reading {
    const struct setting *table;
    int count;
    struct {
        char *text;
        int line;
    } * given;
    const char *rest;
    int line, bad_line;
    struct error *err;
};

/* inih does not tell its handler the line, so lines are counted as they are handed over. */
static char *next_line(char *buffer, int size, void *context)
{
    struct reading *reading = context;
    if (!*reading->rest || reading->bad_line)
        return NULL;
    size_t length = strcspn(reading->rest, "\n");
    reading->line++;
    if (snprintf(buffer, (size_t)size, "%.*s", (int)length, reading->rest) >= size) {
        error_set(reading->err, true, "the line is longer than %d characters", size - 1);
        reading->bad_line = reading->line;
        return NULL;
    }
    reading->rest += length + (reading->rest[length] == '\n');
    return buffer;
}

static bool refuse_unknown(const struct reading *reading, const char *section, const char *key)
{
    const char *keys[MOST_NAMES];
    const char *sections[MOST_NAMES];
    int key_count = 0;
    int section_count = 0;
    for (const struct setting *s = reading->table; s < reading->table + reading->count; s++) {
        if (strcasecmp(s->section, section) == 0)
            keys[key_count++] = s->key;
        if (text_find(s->section, sections, section_count) < 0)
            sections[section_count++] = s->section;
    }
    char known[400];
    if (key_count == 0)
        return refuse(reading->err, "%s is under [%s]; the sections are %s", key, section,
                      text_join(known, sizeof known, sections, section_count));
    return refuse(reading->err, "[%s] has no key \"%s\"; its keys are %s", section, key,
                  text_join(known, sizeof known, keys, key_count));
}

static bool keep(struct reading *reading, const char *section, const char *key, const char *value)
{
    for (int i = 0; i < reading->count; i++) {
        if (strcasecmp(reading->table[i].section, section) != 0 ||
            strcasecmp(reading->table[i].key, key) != 0)
            continue;
        if (reading->given[i].text)
            return refuse(reading->err, "%s was already set on line %d", key,
                          reading->given[i].line);
        reading->given[i].text = allocate_text("%s", value);
        reading->given[i].line = reading->line;
        return true;
    }
    return refuse_unknown(reading, section, key);
}

static int on_value(void *context, const char *section, const char *key, const char *value)
{
    struct reading *reading = context;
    if (!keep(reading, section, key, value))
        reading->bad_line = reading->line;
    return 1;
}

__attribute__((constructor)) static void configure_inih(void)
{
    static char comment_marks[] = ";#";
    ini_max_line = LONGEST_LINE;
    ini_allow_multiline = false; /* or an indented key would join the line above */
    ini_inline_comment_prefixes = comment_marks;
}

bool settings_parse(const struct setting *table, int count, const char *text, const char *source,
                    void *target, struct error *err)
{
    struct reading reading = {.table = table, .count = count, .rest = text, .err = err};
    reading.given = allocate((size_t)count, sizeof *reading.given);
    int unreadable_line = ini_parse_stream(next_line, &reading, on_value, &reading);

    bool ok = true;
    if (unreadable_line)
        ok = refuse(err, "%s:%d: expected [section] or key = value", source, unreadable_line);
    else if (reading.bad_line)
        ok = failed_at(err, "%s:%d", source, reading.bad_line);
    for (int i = 0; i < count; i++) {
        const struct setting *setting = &table[i];
        char *value = reading.given[i].text;
        if (ok && value &&
            !setting->type->parse(setting, value, (char *)target + setting->offset, err))
            ok = failed_at(err, "%s:%d: %s", source, reading.given[i].line, setting->key);
        free(value);
    }
    free(reading.given);
    return ok;
}

void settings_write(const struct setting *table, int count, const void *target, FILE *file)
{
    const char *section = NULL;
    for (const struct setting *setting = table; setting < table + count; setting++) {
        const void *value = (const char *)target + setting->offset;
        if (!setting->type->write || (setting->type->is_set && !setting->type->is_set(value)))
            continue;
        if (!section || strcmp(section, setting->section) != 0)
            fprintf(file, "%s[%s]\n", section ? "\n" : "", setting->section);
        section = setting->section;
        fprintf(file, "%s = ", setting->key);
        setting->type->write(setting, value, file);
        fputc('\n', file);
    }
}
