/* A path as G-code in absolute millimetres, with the laser codes of a job's dialect. */
#pragma once

#include "proto/path.h"
#include "sim/toolpath/laser_codes.h"

void gcode_put_word(FILE *file, const char *name, double value, int decimals);
void gcode_put_place(FILE *file, const char *code, struct vec3 at, int decimals);

/* A whole line. */
void gcode_put_power(FILE *file, const struct laser *laser, double power_w);

bool gcode_write(FILE *file, const struct path *path, const struct dialect *dialect,
                 struct error *err);
