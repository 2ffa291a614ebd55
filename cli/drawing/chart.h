/* Plots, as SVG. */
#pragma once

#include <stdio.h>

#include "base/vec3.h"

struct chart {
    FILE *file;
    struct range x, y;
    double left, top, width, height; /* of the whole panel, in pixels */
    bool is_to_scale;                /* a unit is as long on one axis as on the other */
};

/* Users' text stays text. */
void put_escaped(FILE *file, const char *text);

void svg_begin(FILE *file, double width, double height);
void svg_end(FILE *file);

/* Widens the ranges a little, and draws the axes. */
void chart_begin(struct chart *chart, const char *title, const char *x_label, const char *y_label);

void chart_dot(const struct chart *chart, double x, double y, double radius, const char *colour);

/* A line breaks at a NAN. `stride` is in doubles. */
void chart_line(const struct chart *chart, const double *x, const double *y, size_t count,
                size_t stride, const char *colour);
void chart_label(const struct chart *chart, double x, double y, const char *colour,
                 const char *text);
