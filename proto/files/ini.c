#include "proto/files/ini.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { LONGEST_LINE = 4096 };

struct reading {
    struct ini *ini;
    size_t capacity;
    const char *rest;
    int line;
    bool is_too_long;
};

static void add(struct reading *reading, const char *section, const char *label, const char *key,
                const char *value)
{
    struct ini_entry entry = {allocate_text("%s", section), allocate_text("%s", label),
                              key ? allocate_text("%s", key) : NULL, allocate_text("%s", value),
                              reading->line};
    struct ini *ini = reading->ini;
    ini->entries =
        make_room(ini->entries, &reading->capacity, (size_t)ini->count + 1, sizeof entry);
    ini->entries[ini->count++] = entry;
}

/* inih cuts a heading at 49 characters, which a machine's name can pass, and hides an empty
 * section. */
static void note_heading(struct reading *reading, const char *line)
{
    const char *start = line + strspn(line, " \t\xef\xbb\xbf");
    if (*start != '[')
        return;
    char *heading = allocate_text("%.*s", (int)strcspn(start + 1, "]"), start + 1);
    char *label = text_trim(heading);
    const char *section = strsep(&label, " \t");
    add(reading, section, label ? text_trim(label) : "", NULL, "");
    free(heading);
}

/* inih does not tell its handler the line, so lines are counted as they are handed over. */
static char *next_line(char *buffer, int size, void *context)
{
    struct reading *reading = context;
    if (!*reading->rest)
        return NULL;
    size_t length = strcspn(reading->rest, "\r\n");
    reading->line++;
    reading->is_too_long =
        snprintf(buffer, (size_t)size, "%.*s", (int)length, reading->rest) >= size;
    if (reading->is_too_long)
        return NULL;
    reading->rest += length + (reading->rest[length] == '\r');
    reading->rest += *reading->rest == '\n';
    note_heading(reading, buffer);
    return buffer;
}

/* A comment starts at a # or ; after a space, outside quotes. Machines' own names are often
 * numbered, as in Laser #1, so under [mapping] it needs a space after it too. */
static size_t length_before_comment(const char *value, bool holds_names)
{
    bool is_quoted = false;
    for (const char *c = value; *c; c++) {
        is_quoted = *c == '"' ? !is_quoted && strchr(c + 1, '"') : is_quoted;
        bool starts = strchr("#;", *c) && (c == value || isspace((unsigned char)c[-1]));
        if (starts && !is_quoted &&
            !(holds_names && *c == '#' && c[1] && !isspace((unsigned char)c[1])))
            return (size_t)(c - value);
    }
    return strlen(value);
}

static int on_value(void *context, const char *section, const char *key, const char *value)
{
    struct reading *reading = context;
    const struct ini *ini = reading->ini;
    struct ini_entry above = ini->count ? ini->entries[ini->count - 1] : (struct ini_entry){"", ""};
    bool holds_names = strcasecmp(above.section, "mapping") == 0;
    char *copy = allocate_text("%.*s", (int)length_before_comment(value, holds_names), value);
    char *text = text_trim(copy);
    char *quote = *text == '"' ? strrchr(text + 1, '"') : NULL;
    if (quote)
        memmove(quote, quote + 1, strlen(quote));
    add(reading, above.section, above.label, key, text + (quote != NULL));
    free(copy);
    return 1;
}

__attribute__((constructor)) static void configure_inih(void)
{
    ini_max_line = LONGEST_LINE;
    ini_allow_multiline = false;       /* or an indented key would join the line above */
    ini_allow_inline_comments = false; /* it would look for them inside quotes too */
}

bool ini_read(const char *text, const char *source, struct ini *ini, struct error *err)
{
    *ini = (struct ini){.source = source};
    struct reading reading = {.ini = ini, .rest = text};
    int unreadable_line = ini_parse_stream(next_line, &reading, on_value, &reading);
    if (unreadable_line)
        return refuse(err, "%s:%d: expected [section] or key = value", source, unreadable_line);
    if (reading.is_too_long)
        return refuse(err, "%s:%d: the line is longer than %d characters", source, reading.line,
                      LONGEST_LINE - 1);
    return true;
}

void ini_release(struct ini *ini)
{
    for (int i = 0; i < ini->count; i++) {
        free(ini->entries[i].section);
        free(ini->entries[i].label);
        free(ini->entries[i].key);
        free(ini->entries[i].value);
    }
    free(ini->entries);
}

struct ini ini_section_at(const struct ini *ini, int first)
{
    struct ini section = {ini->source, ini->entries + first, 1};
    while (first + section.count < ini->count && section.entries[section.count].key)
        section.count++;
    return section;
}

bool ini_fault(const struct ini *section, struct error *err)
{
    return failed_at(err, "%s:%d", section->source, section->entries->line);
}
