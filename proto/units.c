#include "proto/units.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

static const struct {
    const char *names; /* each with a space before and after it */
    struct unit unit;
} units[] = {
    {" s sec secs second seconds ", {DIMENSION_TIME, 1}},
    {" ms msec milliseconds ", {DIMENSION_TIME, 1e-3}},
    {" us microseconds ", {DIMENSION_TIME, 1e-6}},
    {" ns ", {DIMENSION_TIME, 1e-9}},
    {" min minute minutes ", {DIMENSION_TIME, 60}},
    {" h hr hour hours ", {DIMENSION_TIME, 3600}},
    {" mm ", {DIMENSION_LENGTH, 1}},
    {" um micron microns ", {DIMENSION_LENGTH, 1e-3}},
    {" cm ", {DIMENSION_LENGTH, 10}},
    {" m ", {DIMENSION_LENGTH, 1000}},
    {" in inch inches ", {DIMENSION_LENGTH, 25.4}},
    {" w watt watts ", {DIMENSION_POWER, 1}},
    {" kw ", {DIMENSION_POWER, 1000}},
    {" ipm ", {DIMENSION_SPEED, 25.4 / 60}},
    {" ips ", {DIMENSION_SPEED, 25.4}},
    {" c degc deg_c celsius ", {DIMENSION_TEMPERATURE, 1}},
    {" k kelvin ", {DIMENSION_TEMPERATURE, 1, -273.15}},
    {" f degf deg_f fahrenheit ", {DIMENSION_TEMPERATURE, 1 / 1.8, -32 / 1.8}},
};

void name_simplify(const char *name, char plain[PLAIN_NAME_SIZE])
{
    size_t length = 0;
    bool has_ended_word = false;
    for (const unsigned char *c = (const unsigned char *)name; *c && length + 2 < PLAIN_NAME_SIZE;
         c++) {
        bool is_micro = (c[0] == 0xc2 && c[1] == 0xb5) || (c[0] == 0xce && c[1] == 0xbc);
        if (!isalnum(*c) && !is_micro) {
            has_ended_word = length > 0;
            continue;
        }
        if (has_ended_word)
            plain[length++] = '_';
        has_ended_word = false;
        plain[length++] = is_micro ? 'u' : (char)tolower(*c);
        c += is_micro;
    }
    plain[length] = '\0';
}

static struct unit listed(const char *name, size_t length)
{
    char spaced[PLAIN_NAME_SIZE + 2] = " ";
    memcpy(spaced + 1, name, length);
    memcpy(spaced + 1 + length, " ", 2);
    for (int i = 0; length > 0 && i < COUNT_OF(units); i++)
        if (strstr(units[i].names, spaced))
            return units[i].unit;
    return (struct unit){DIMENSION_NONE, 1};
}

/* Any length over any time is a speed. */
static struct unit unit_named(const char *plain)
{
    size_t first = strcspn(plain, "_");
    struct unit length = listed(plain, first);
    if (length.dimension == DIMENSION_LENGTH && plain[first]) {
        const char *rest = plain + first + (strncmp(plain + first, "_per_", 5) == 0 ? 5 : 1);
        struct unit time = listed(rest, strlen(rest));
        if (time.dimension == DIMENSION_TIME)
            return (struct unit){DIMENSION_SPEED, length.scale / time.scale};
    }
    return listed(plain, strlen(plain));
}

struct unit unit_written(const char *text)
{
    char plain[PLAIN_NAME_SIZE];
    name_simplify(text, plain);
    return unit_named(plain);
}

struct unit name_take_unit(char *plain)
{
    for (char *gap = strchr(plain, '_'); gap; gap = strchr(gap + 1, '_')) {
        struct unit unit = unit_named(gap + 1);
        if (unit.dimension != DIMENSION_NONE) {
            *gap = '\0';
            return unit;
        }
    }
    return (struct unit){DIMENSION_NONE, 1};
}
