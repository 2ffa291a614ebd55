#include "proto/files/settings.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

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
    const char *low = strtok_r(text, " \t,:", &rest);
    const char *high = strtok_r(NULL, " \t,:", &rest);
    if (!low || !high || strtok_r(NULL, " \t,:", &rest))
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

/* What is written goes into JSON, which takes only UTF-8. */
void setting_write_text(const struct setting *setting, const void *value, FILE *file)
{
    char *text = allocate_text("%s", (const char *)value);
    text_make_printable(text);
    fprintf(file, strpbrk(text, "#;") ? "\"%s\"" : "%s", text);
    free(text);
}

bool setting_has_text(const void *value)
{
    return *(const char *)value != '\0';
}

static bool is_chosen(const void *value)
{
    return *(const double *)value > 0;
}

const struct setting_type number_setting = {parse_number, write_number, starts_with_number,
                                            sizeof(double)};
const struct setting_type range_setting = {parse_range, write_range, starts_with_number,
                                           sizeof(struct range)};
const struct setting_type choice_setting = {parse_choice, write_choice, is_chosen};
const struct setting_type switch_setting = {parse_switch, write_switch, NULL, sizeof(bool)};
const struct setting_type text_setting = {parse_text, setting_write_text, setting_has_text};

static bool refuse_unknown(const struct setting *table, int count, const char *section,
                           const char *key, struct error *err)
{
    const char *keys[MOST_NAMES];
    const char *sections[MOST_NAMES];
    int key_count = 0;
    int section_count = 0;
    for (const struct setting *s = table; s < table + count; s++) {
        if (strcasecmp(s->section, section) == 0 && key_count < MOST_NAMES)
            keys[key_count++] = s->key;
        if (text_find(s->section, sections, section_count) < 0)
            sections[section_count++] = s->section;
    }
    char known[400];
    if (key_count == 0)
        return refuse(err, "%s is under [%s]; the sections are %s", key, section,
                      text_join(known, sizeof known, sections, section_count));
    return refuse(err, "[%s] has no key \"%s\"; its keys are %s", section, key,
                  text_join(known, sizeof known, keys, key_count));
}

static bool match(const struct setting *table, int count, const struct ini_entry *entry,
                  const struct ini_entry **given, struct error *err)
{
    for (int i = 0; i < count; i++) {
        if (strcasecmp(table[i].section, entry->section) != 0 ||
            strcasecmp(table[i].key, entry->key) != 0)
            continue;
        if (given[i])
            return refuse(err, "%s was already set on line %d", entry->key, given[i]->line);
        given[i] = entry;
        return true;
    }
    return refuse_unknown(table, count, entry->section, entry->key, err);
}

bool settings_apply(const struct setting *table, int count, const struct ini *ini, void *target,
                    struct error *err)
{
    const struct ini_entry **given = allocate((size_t)count, sizeof(struct ini_entry *));
    bool ok = true;
    for (int i = 0; ok && i < ini->count; i++)
        if (ini->entries[i].key && !match(table, count, &ini->entries[i], given, err))
            ok = failed_at(err, "%s:%d", ini->source, ini->entries[i].line);
    for (int i = 0; ok && i < count; i++)
        if (given[i] && !table[i].type->parse(&table[i], given[i]->value,
                                              (char *)target + table[i].offset, err))
            ok = failed_at(err, "%s:%d: %s", ini->source, given[i]->line, table[i].key);
    free(given);
    return ok;
}

bool settings_assign(const struct setting *table, int count, const char *assignment, void *target,
                     const void *defaults, struct error *err)
{
    char text[LONGEST_LINE];
    snprintf(text, sizeof text, "%s", assignment);
    char *value = text;
    const char *key = text_trim(strsep(&value, "="));
    if (!value)
        return refuse(err, "\"%s\" is not of the form key=value", assignment);
    value = text_trim(value);
    for (const struct setting *setting = table; setting < table + count; setting++) {
        void *place = (char *)target + setting->offset;
        if (strcasecmp(setting->key, key) != 0)
            continue;
        if (strcasecmp(value, "none") != 0)
            return setting->type->parse(setting, value, place, err) || failed_at(err, "%s", key);
        memcpy(place, (const char *)defaults + setting->offset, setting->type->size);
        return true;
    }
    return refuse_unknown(table, count, table->section, key, err);
}

char *settings_text(const struct setting *table, int count, const void *target)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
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
    fclose(file);
    return text;
}
