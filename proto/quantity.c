#include "proto/quantity.h"

#include <strings.h>

const struct quantity input_quantities[INPUT_COUNT] = {
    [T_S] = {"t_s", 6, {-1e11, 1e11}, false},
    [X_MM] = {"x_mm", 5, {-1e7, 1e7}, false},
    [Y_MM] = {"y_mm", 5, {-1e7, 1e7}, false},
    [Z_MM] = {"z_mm", 5, {-1e7, 1e7}, false},
    [POWER_W] = {"power_w", 3, {0, 1e5}, false},
    [SPEED_MM_S] = {"speed_mm_s", 4, {0, 1e9}, true},
    [WIRE_FEED_MM_S] = {"wire_feed_mm_s", 4, {0, 1e4}, true},
};

// clang-format off
#define OUTPUTS(X)                    \
    X("peak_temp_c", 2, -273.15, 1e6) \
    X("length_mm", 4, 0, 1e4)         \
    X("width_mm", 4, 0, 1e4)          \
    X("depth_mm", 4, 0, 1e4)          \
    X("bead_height_mm", 4, 0, 1e4)    \
    X("bead_width_mm", 4, 0, 1e4)
// clang-format on
#define AS_OUTPUT(name, decimals, low, high) {name, decimals, {low, high}, true},
/* A sensor may say anything. It is judged by its declared range, and never costs the sample. */
#define AS_READING(name, decimals, low, high) \
    {"measured_" name, decimals, {-INFINITY, INFINITY}, true},

const struct quantity output_quantities[OUTPUT_COUNT] = {OUTPUTS(AS_OUTPUT)};
const struct quantity reading_quantities[READING_COUNT] = {
    OUTPUTS(AS_READING){"programmed_power_w", 3, {0, 1e5}, true}};

int output_named(const char *name)
{
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (strcasecmp(output_quantities[i].name, name) == 0)
            return i;
    return -1;
}

bool quantity_check(const struct quantity *quantity, double value, struct error *err)
{
    if (isnan(value))
        return quantity->optional || refuse(err, "%s is missing", quantity->name);
    if (!range_holds(quantity->possible, value))
        return refuse(err, "%s is %g; expected %g to %g", quantity->name, value,
                      quantity->possible.low, quantity->possible.high);
    return true;
}
