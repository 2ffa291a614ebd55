/* How a program spells its words, so that what is added to it means the same to its control. */
#pragma once

#include "proto/files/lines.h"
#include "proto/toolpath/laser_codes.h"

/* All zero is our own: capitals, with spaces between. */
struct style {
    bool is_lower_case, is_packed;
    bool ends_on_point; /* as in X10., which marks a control that needs the point */
    int length_decimals, power_decimals; /* the most that it has */
};

/* Of a program whose lines have been kept. */
struct style style_of(struct lines *lines, const struct laser_codes *codes);

/* The least change of power that the style can say. */
double style_power_step_w(const struct style *style, const struct dialect *dialect);

/* To which a place that the program did not have is rounded, in its own unit. */
int style_decimals(const struct style *style, double unit_mm);

/* A word that starts with the gap before it. A length always has a point. */
void style_put_length(FILE *file, const struct style *style, char letter, double value);
void style_put_word(FILE *file, const struct style *style, const char *name, double value);

/* The number alone. */
void style_put_number(FILE *file, double value);
