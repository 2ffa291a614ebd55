#include "base/text.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const double powers_of_ten[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

void text_make_printable(char *text)
{
    for (unsigned char *c = (unsigned char *)text; *c;) {
        size_t length = *c < 0x80 ? 1 : (size_t)__builtin_clz(~((unsigned)*c << 24));
        json_t *valid = *c >= 0x80 && strnlen((char *)c, length) == length
                            ? json_stringn((char *)c, length)
                            : NULL;
        bool is_printable = *c < 0x80 ? !iscntrl(*c) : valid && !(*c == 0xc2 && c[1] < 0xa0);
        json_decref(valid);
        if (!is_printable)
            *c = '?';
        c += is_printable ? length : 1;
    }
}

bool text_to_number(const char *text, double *value)
{
    char *end = NULL;
    *value = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*value) && !strpbrk(text, "xX");
}

int text_find(const char *word, const char *const *list, int count)
{
    for (int i = 0; i < count; i++)
        if (list[i] && strcasecmp(word, list[i]) == 0)
            return i;
    return -1;
}

const char *text_join(char *buffer, size_t size, const char *const *list, int count)
{
    size_t used = 0;
    buffer[0] = '\0';
    for (int i = 0; i < count && used < size; i++)
        used += (size_t)snprintf(buffer + used, size - used, i ? ", %s" : "%s", list[i]);
    return buffer;
}

/* printf would take a quarter of the time of `meltwin predict`. */
char *text_from_number(char buffer[NUMBER_TEXT_SIZE], double value, int decimals)
{
    double scaled = rint(fabs(value) * powers_of_ten[decimals]);
    if (!(scaled < 1e19))
        return buffer + snprintf(buffer, NUMBER_TEXT_SIZE, "%.17g", value);

    uint64_t digits = (uint64_t)scaled;
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char backwards[NUMBER_TEXT_SIZE];
    int length = 0;
    for (int place = -decimals; digits > 0 || place <= 0; place++, digits /= 10) {
        backwards[length++] = (char)('0' + digits % 10);
        if (place == -1)
            backwards[length++] = '.';
    }
    if (value < 0 && scaled > 0)
        *buffer++ = '-';
    while (length > 0)
        *buffer++ = backwards[--length];
    *buffer = '\0';
    return buffer;
}

double round_to_decimals(double value, int decimals)
{
    return rint(value * powers_of_ten[decimals]) / powers_of_ten[decimals];
}
