/* The one list of quantities. Messages, files, options and tables are all driven from it. */
#pragma once

#include <stdbool.h>

#include "proto/base/error.h"
#include "proto/base/vec3.h"

enum input { T_S, X_MM, Y_MM, Z_MM, POWER_W, SPEED_MM_S, WIRE_FEED_MM_S, INPUT_COUNT };
enum output {
    PEAK_TEMP_C,
    LENGTH_MM,
    WIDTH_MM,
    DEPTH_MM,
    BEAD_HEIGHT_MM,
    BEAD_WIDTH_MM,
    OUTPUT_COUNT
};

/* A wire machine has the last input, and the last two outputs in place of the pool's. */
enum { POOL_OUTPUTS = BEAD_HEIGHT_MM };

/* The inputs that a setpoint can change. */
enum { FIRST_SETTING = POWER_W, SETTING_COUNT = INPUT_COUNT - FIRST_SETTING };

/* What a machine may report besides: a measurement of each output, then its uncorrected power. */
enum { PROGRAMMED_POWER_W = OUTPUT_COUNT, READING_COUNT };

struct quantity {
    const char *name;
    int decimals;
    struct range possible; /* anything outside is a fault, not a reading */
    bool optional;
};

extern const struct quantity input_quantities[INPUT_COUNT];
extern const struct quantity output_quantities[OUTPUT_COUNT];
extern const struct quantity reading_quantities[READING_COUNT];

/* By name, in any letter case; -1 if there is none. */
int output_named(const char *name);

/* NAN stands for a value that was not given. */
bool quantity_check(const struct quantity *quantity, double value, struct error *err);
