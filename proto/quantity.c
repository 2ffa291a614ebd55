#include "proto/quantity.h"

#include <strings.h>

#define AS_INPUT(id, name, decimals, low, high) {name, decimals, {low, high}, (id) > POWER_W},
#define AS_OUTPUT(id, name, decimals, low, high, kind, ...) \
    {name, decimals, {low, high}, true, kind},
/* A sensor may say anything. It is judged by its declared range, and never costs the sample. */
#define AS_READING(id, name, decimals, ...) \
    {"measured_" name, decimals, {-INFINITY, INFINITY}, true},

const struct quantity input_quantities[INPUT_COUNT] = {INPUT_TABLE(AS_INPUT)};
const struct quantity output_quantities[OUTPUT_COUNT] = {OUTPUT_TABLE(AS_OUTPUT)};
const struct quantity reading_quantities[READING_COUNT] = {
    OUTPUT_TABLE(AS_READING){"programmed_power_w", 3, {0, 1e5}, true}};

_Static_assert(INPUT_COUNT < 32 && READING_COUNT < 32, "a set of them is the bits of an unsigned");

const struct output_traits *traits_of(int output)
{
    /* For one change of power, a temperature moves by about a third of the share that a size does.
     */
    static const struct output_traits traits[KIND_COUNT] = {
        [KIND_TEMPERATURE] = {0, 0.05, 0.005, 3},
        [KIND_POOL_SIZE] = {2, 0.15, 0.02, 1},
        [KIND_BEAD_SIZE] = {2, 0.15, 0.02, 1},
    };
    return &traits[output_quantities[output].kind];
}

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
