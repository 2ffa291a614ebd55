#include "proto/toolpath/block.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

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
static const char *read_number(const char *line, const char *text, struct word *word)
{
    text += strspn(text, " \t");
    size_t length = *text == '-' || *text == '+';
    length += strspn(text + length, "0123456789.");
    const char *point = memchr(text, '.', length);
    word->decimals = point ? (int)(text + length - point) - 1 : -1;
    length += exponent_length(text + length);
    word->number_start = (int)(text - line);
    word->end = word->number_start + (int)length;
    char number[64];
    if (length >= sizeof number)
        return NULL;
    memcpy(number, text, length);
    number[length] = '\0';
    return text_to_number(number, &word->value) ? text + length : NULL;
}

static const char *skip_comment(const char *comment, const char *wanted_name, struct block *block)
{
    const char *end = comment + strcspn(comment, ")");
    const char *name = comment + 1 + strspn(comment + 1, " \t");
    size_t length = strlen(wanted_name);
    struct word word = {.start = (int)(comment - block->text)};
    if (length > 1 && strncasecmp(name, wanted_name, length) == 0 &&
        read_number(block->text, name + length + strspn(name + length, " =_"), &word)) {
        snprintf(word.name, sizeof word.name, "%s", wanted_name);
        block->words[block->count++] = word;
    }
    return *end ? end + 1 : end;
}

/* The rest of such a line is text for the operator. */
static bool is_message(const struct block *block)
{
    const struct word *last = &block->words[block->count - 1];
    return word_is(last, "M") && (last->value == 117 || last->value == 118) &&
           block->count == 1 + word_is(block->words, "N");
}

bool block_parse(const char *line, const char *wanted_name, struct block *block, struct error *err)
{
    const char *c = line + strspn(line, " \t");
    block->text = line;
    block->is_optional = *c == '/';
    block->count = block->checksum_at = 0;
    block->stop_at = (int)strlen(line);
    for (c += strspn(c, " \t/"); *c && !strchr(";*%", *c); c += strspn(c, " \t")) {
        if (block->count == MOST_WORDS)
            return refuse(err, "the line has more than %d words", MOST_WORDS);
        if (*c == '(') {
            c = skip_comment(c, wanted_name, block);
            continue;
        }
        struct word word = {{(char)toupper((unsigned char)*c)}, .start = (int)(c - line)};
        const char *next = isalpha((unsigned char)*c) ? read_number(line, c + 1, &word) : NULL;
        if (!next && !(block_has_code(block, 'G', 28) && word_is(&word, "XYZ")))
            return refuse(err, "cannot read \"%.24s\"; expected a letter and a number%s", c,
                          strpbrk(c, "#[") ? ", with no variables or expressions" : "");
        block->words[block->count++] = word;
        if (is_message(block))
            return true;
        c = next ? next : c + 1;
    }
    block->stop_at = (int)(c - line);
    block->checksum_at = *c == '*' ? block->stop_at : 0;
    return true;
}

const char *pattern_parse(const char *text, struct block *pattern)
{
    const char *whole = text;
    pattern->count = 0;
    for (text += strspn(text, " \t"); *text && *text != ','; text += strspn(text, " \t")) {
        struct word word = {.value = NAN};
        size_t length = 0;
        for (; isalpha((unsigned char)*text) && length + 1 < sizeof word.name; text++)
            word.name[length++] = (char)toupper((unsigned char)*text);
        if (length == 0 || pattern->count == MOST_WORDS)
            return NULL;
        if (*text && !strchr(" \t,", *text) && !(text = read_number(whole, text, &word)))
            return NULL;
        pattern->words[pattern->count++] = word;
    }
    return text + (*text == ',');
}

double block_value(const struct block *block, const char *name)
{
    FOR_EACH_WORD (word, block)
        if (word->name[0] == name[0] && strcmp(word->name, name) == 0)
            return word->value;
    return NAN;
}

const struct word *block_find(const struct block *block, enum role role, const char *letters)
{
    FOR_EACH_WORD (word, block)
        if (word->role == role && (!letters || word_is(word, letters)))
            return word;
    return NULL;
}

bool block_has_code(const struct block *block, char letter, double code)
{
    FOR_EACH_WORD (word, block)
        if (word->name[0] == letter && !word->name[1] && word->value == code)
            return true;
    return false;
}

bool word_is(const struct word *word, const char *letters)
{
    while (*letters && *letters != word->name[0])
        letters++;
    return *letters && !word->name[1];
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

bool pattern_names(const struct block *pattern, const struct word *word)
{
    FOR_EACH_WORD (named, pattern)
        if (word_matches(word, named))
            return true;
    return false;
}
