#include "proto/toolpath/style.h"

#include <ctype.h>
#include <string.h>

enum { MOST_DECIMALS = 9, MOST_POWER_DECIMALS = 4 };

/* A power is written in steps of at most this share of the highest. */
static const double coarsest_power_step = 0.01;

static void note_words(struct style *style, const struct block *block,
                       const struct laser_codes *codes, double *highest_power)
{
    bool has_power = codes->power_code.count == 0 || block_matches(block, &codes->power_code);
    FOR_EACH_WORD (word, block) {
        if (has_power && strcmp(word->name, codes->power_name) == 0) {
            style->power_decimals = (int)clamp(word->decimals, style->power_decimals, 2);
            *highest_power = greater(*highest_power, word->value);
        }
        if (!word_is(word, "XYZ"))
            continue;
        style->ends_on_point |= word->decimals == 0;
        style->length_decimals = (int)clamp(word->decimals, style->length_decimals, 5);
        style->is_lower_case = islower((unsigned char)block->text[word->start]);
        if (word > block->words)
            style->is_packed = word[-1].end == word->start;
    }
}

struct style style_of(struct lines *lines, const struct laser_codes *codes)
{
    struct style style = {0};
    struct error unused;
    double highest_power = 0;
    lines_rewind(lines, true);
    for (struct block block; lines_next(lines, &unused) == READ_ONE;)
        if (block_parse(lines->text, codes->power_name, &block, &unused))
            note_words(&style, &block, codes, &highest_power);

    const struct dialect *dialect = codes->dialect;
    double highest_w = isnan(dialect->full_power_w) ? highest_power : dialect->full_power_w;
    while (style.power_decimals < MOST_POWER_DECIMALS &&
           style_power_step_w(&style, dialect) > greater(1, coarsest_power_step * highest_w))
        style.power_decimals++;
    return style;
}

/* Less than a watt would only make a program longer. */
double style_power_step_w(const struct style *style, const struct dialect *dialect)
{
    double step_w = dialect_watts(dialect, pow(10, -style->power_decimals));
    while (step_w < 0.5)
        step_w *= 10;
    return step_w;
}

/* A Fanuc would round a fourth decimal of a millimetre, and in G91 the roundings would add up. */
int style_decimals(const struct style *style, double unit_mm)
{
    int least = (style->ends_on_point ? 3 : 4) + (int)log10(unit_mm);
    return (int)clamp(style->length_decimals, least, 6);
}

/* Returns whether it has a point. */
static bool put_trimmed(FILE *file, double value)
{
    char text[400];
    int length = snprintf(text, sizeof text, "%.*f", MOST_DECIMALS, value);
    while (text[length - 1] == '0')
        length--;
    bool has_point = text[length - 1] != '.';
    text[length - !has_point] = '\0';
    fputs(strcmp(text, "-0") == 0 ? "0" : text, file);
    return has_point;
}

void style_put_number(FILE *file, double value)
{
    put_trimmed(file, value);
}

static void put_letter(FILE *file, const struct style *style, char letter)
{
    fprintf(file, style->is_packed ? "%c" : " %c", style->is_lower_case ? tolower(letter) : letter);
}

void style_put_length(FILE *file, const struct style *style, char letter, double value)
{
    put_letter(file, style, letter);
    if (!put_trimmed(file, value))
        fputs(style->ends_on_point ? "." : ".0", file);
}

void style_put_word(FILE *file, const struct style *style, const char *name, double value)
{
    if (name[1])
        fprintf(file, " (%s ", name);
    else
        put_letter(file, style, name[0]);
    put_trimmed(file, value);
    fputs(name[1] ? ")" : "", file);
}
