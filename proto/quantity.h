/* The one list of quantities. Messages, files, options and tables are all driven from it. */
#pragma once

#include <stdbool.h>

#include "proto/base/error.h"
#include "proto/base/vec3.h"

enum input { T_S, X_MM, Y_MM, Z_MM, POWER_W, SPEED_MM_S, INPUT_COUNT };
enum output { PEAK_TEMP_C, LENGTH_MM, WIDTH_MM, DEPTH_MM, OUTPUT_COUNT };

struct quantity {
    const char *name;
    int decimals;
    struct range possible; /* anything outside is a fault, not a reading */
    bool optional;
};

extern const struct quantity input_quantities[INPUT_COUNT];
extern const struct quantity output_quantities[OUTPUT_COUNT];

/* By name, in any letter case; -1 if there is none. */
int input_named(const char *name);
int output_named(const char *name);

/* NAN stands for a value that was not given. */
bool quantity_check(const struct quantity *quantity, double value, struct error *err);
