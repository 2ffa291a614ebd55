/* Where a value is in a Modbus controller, and how it is written there. */
#pragma once

#include <stdint.h>

#include "bridge/config.h"

enum area { AREA_HOLDING, AREA_INPUT, AREA_COIL, AREA_DISCRETE, AREA_COUNT };
enum value_type {
    TYPE_BIT,
    TYPE_INT16,
    TYPE_UINT16,
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_FLOAT32,
    TYPE_FLOAT64,
    TYPE_COUNT
};

enum { MOST_VALUE_WORDS = 4 };

struct point {
    int words; /* 0 for a point that is not configured */
    enum area area;
    int address; /* from 0, as on the wire */
    enum value_type type;
    enum word_order order;
    struct unit unit;
};

/* "holding 100 float32", or "coil 3". */
bool point_parse(const struct origin *origin, enum word_order order, struct point *point,
                 struct error *err);

/* In the controller's own unit. libmodbus's helpers for floats do not round-trip, so these are
 * ours. */
double point_decode(const struct point *point, const uint16_t *words);

/* False if the type cannot hold the value. */
bool point_encode(const struct point *point, double value, uint16_t *words);
