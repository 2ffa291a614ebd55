/* INI files, read into a structure as a table of settings directs. */
#pragma once

#include <stddef.h>
#include <stdio.h>

#include "base/vec3.h"
#include "proto/files/ini.h"

struct setting;

/* How one kind of value is read and written. A value that is unset is not written. */
struct setting_type {
    bool (*parse)(const struct setting *setting, char *text, void *value, struct error *err);
    void (*write)(const struct setting *setting, const void *value, FILE *file);
    bool (*is_set)(const void *value);
    size_t size; /* of a value that can go back to its default */
};

/* A word that stands for a number above zero. A list of them ends with a NULL word. */
struct choice {
    const char *word;
    double value;
};

struct setting {
    const char *section, *key;
    const struct setting_type *type;
    size_t offset;
    struct range allowed; /* of a number, or of a text's length */
    const struct choice *choices;
};

extern const struct setting_type number_setting, range_setting, choice_setting, switch_setting,
    text_setting;

/* Values are applied in the order of the table, whatever their order in the text. */
bool settings_apply(const struct setting *table, int count, const struct ini *ini, void *target,
                    struct error *err);

/* "key=value", whatever its section. A value of "none" is taken from `defaults`. */
bool settings_assign(const struct setting *table, int count, const char *assignment, void *target,
                     const void *defaults, struct error *err);

/* The caller frees it. */
char *settings_text(const struct setting *table, int count, const void *target);

/* For types defined elsewhere. */
bool setting_number(const char *text, struct range allowed, double *value, struct error *err);
void setting_write_text(const struct setting *setting, const void *value, FILE *file);
bool setting_has_text(const void *value);
