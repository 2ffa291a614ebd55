/* The one table of units, and how to find one at the end of a name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum dimension {
    DIMENSION_NONE,
    DIMENSION_TIME,
    DIMENSION_LENGTH,
    DIMENSION_POWER,
    DIMENSION_SPEED,
    DIMENSION_TEMPERATURE
};

/* ours = theirs * scale + offset, where ours is s, mm, W, mm/s or Celsius. */
struct unit {
    enum dimension dimension;
    double scale, offset;
};

enum { PLAIN_NAME_SIZE = 96 };

/* Lower-case words with _ between them: "Pos X(inch)" becomes pos_x_inch. */
void name_simplify(const char *name, char plain[PLAIN_NAME_SIZE]);

/* As in "[mm/min]". Its dimension is none if there is no such unit. */
struct unit unit_written(const char *text);

/* Cuts the unit from the end of a simplified name, and returns it. */
struct unit name_take_unit(char *plain);

static inline double unit_convert(struct unit unit, double value)
{
    return value * unit.scale + unit.offset;
}
