#include "sim/toolpath/block.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "proto/base/text.h"

static const char digits[] = "0123456789";

/* E is an axis, so only what a script prints for a tiny number, as in 6.1e-17, is an exponent. */
static size_t exponent_length(const char *text)
{
    bool is_exponent = toupper((unsigned char)text[0]) == 'E' &&
                       (text[1] == '-' || text[1] == '+') && strspn(text + 2, digits) == 2 &&
                       text[4] != '.';
    return is_exponent ? 4 : 0;
}

/* strtod alone would take the 0X12 of "Y0X12" for hexadecimal. Returns what follows, or NULL. */
static const char *read_number(const char *text, double *value)
{
    text += strspn(text, " \t");
    size_t length = *text == '-' || *text == '+';
    length += strspn(text + length, "0123456789.");
    length += exponent_length(text + length);
    char number[64];
    if (length >= sizeof number)
        return NULL;
    memcpy(number, text, length);
    number[length] = '\0';
    return text_to_number(number, value) ? text + length : NULL;
}

static const char *skip_comment(const char *comment, const char *wanted_name, struct block *block)
{
    const char *end = comment + strcspn(comment, ")");
    const char *name = comment + 1 + strspn(comment + 1, " \t");
    size_t length = strlen(wanted_name);
    struct word *word = &block->words[block->count];
    if (length > 1 && strncasecmp(name, wanted_name, length) == 0 &&
        read_number(name + length + strspn(name + length, " =_"), &word->value)) {
        snprintf(word->name, sizeof word->name, "%s", wanted_name);
        block->count++;
    }
    return *end ? end + 1 : end;
}

/* The rest of such a line is text for the operator. */
static bool is_message(const struct word *word)
{
    return word->name[0] == 'M' && (word->value == 117 || word->value == 118);
}

bool block_parse(const char *line, const char *wanted_name, struct block *block, struct error *err)
{
    block->count = 0;
    for (const char *c = line + strspn(line, " \t/"); *c && !strchr(";*%", *c);
         c += strspn(c, " \t")) {
        if (block->count == MOST_WORDS)
            return refuse(err, "the line has more than %d words", MOST_WORDS);
        if (*c == '(') {
            c = skip_comment(c, wanted_name, block);
            continue;
        }
        struct word word = {{(char)toupper((unsigned char)*c)}, 0};
        const char *next = isalpha((unsigned char)*c) ? read_number(c + 1, &word.value) : NULL;
        bool names_an_axis = block_value(block, "G") == 28 && strchr("XYZ", word.name[0]);
        if (!next && !names_an_axis)
            return refuse(err, "cannot read \"%.24s\"; expected a letter and a number%s", c,
                          strpbrk(c, "#[") ? ", with no variables or expressions" : "");
        block->words[block->count++] = word;
        if (is_message(&word))
            break;
        c = next ? next : c + 1;
    }
    return true;
}

const char *pattern_parse(const char *text, struct block *pattern)
{
    pattern->count = 0;
    for (text += strspn(text, " \t"); *text && *text != ','; text += strspn(text, " \t")) {
        struct word word = {.value = NAN};
        size_t length = 0;
        for (; isalpha((unsigned char)*text) && length + 1 < sizeof word.name; text++)
            word.name[length++] = (char)toupper((unsigned char)*text);
        if (length == 0 || pattern->count == MOST_WORDS)
            return NULL;
        if (*text && !strchr(" \t,", *text) && !(text = read_number(text, &word.value)))
            return NULL;
        pattern->words[pattern->count++] = word;
    }
    return text + (*text == ',');
}

double block_value(const struct block *block, const char *name)
{
    for (const struct word *word = block->words; word < block->words + block->count; word++)
        if (word->name[0] == name[0] && strcmp(word->name, name) == 0)
            return word->value;
    return NAN;
}

bool word_matches(const struct word *word, const struct word *pattern)
{
    return (isnan(pattern->value) || word->value == pattern->value) &&
           strcmp(word->name, pattern->name) == 0;
}

bool block_matches(const struct block *block, const struct block *pattern)
{
    for (int i = 0; i < pattern->count; i++) {
        bool found = false;
        for (int j = 0; j < block->count && !found; j++)
            found = word_matches(&block->words[j], &pattern->words[i]);
        if (!found)
            return false;
    }
    return pattern->count > 0;
}
