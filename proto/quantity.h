/* The one table of quantities. Messages, files, options, alerts, recordings and pages are all
 * driven from it. Whatever is stored names its quantities, so a row may be added without harm to
 * any file. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "base/vec3.h"

// clang-format off
/* A sample needs the first five. A setpoint can change the power and the two after it. */
#define INPUT_TABLE(X)                                      \
    /*                              decimals, lowest, highest */ \
    X(T_S,            "t_s",            6, -1e11, 1e11)     \
    X(X_MM,           "x_mm",           5, -1e7,  1e7)      \
    X(Y_MM,           "y_mm",           5, -1e7,  1e7)      \
    X(Z_MM,           "z_mm",           5, -1e7,  1e7)      \
    X(POWER_W,        "power_w",        3, 0,     1e5)      \
    X(SPEED_MM_S,     "speed_mm_s",     4, 0,     1e9)      \
    X(WIRE_FEED_MM_S, "wire_feed_mm_s", 4, 0,     1e4)

/* What the heat solver gives, and then what a bead model does. The last column is the most that a
 * target or a band may be. */
#define POOL_OUTPUT_TABLE(X)                                                   \
    X(PEAK_TEMP_C,    "peak_temp_c",    2, -273.15, 1e6, KIND_TEMPERATURE, 1e4) \
    X(LENGTH_MM,      "length_mm",      4, 0,       1e4, KIND_POOL_SIZE,   1e3) \
    X(WIDTH_MM,       "width_mm",       4, 0,       1e4, KIND_POOL_SIZE,   1e3) \
    X(DEPTH_MM,       "depth_mm",       4, 0,       1e4, KIND_POOL_SIZE,   1e3)

#define BEAD_OUTPUT_TABLE(X)                                                   \
    X(BEAD_HEIGHT_MM, "bead_height_mm", 4, 0,       1e4, KIND_BEAD_SIZE,   1e3) \
    X(BEAD_WIDTH_MM,  "bead_width_mm",  4, 0,       1e4, KIND_BEAD_SIZE,   1e3)

#define OUTPUT_TABLE(X) POOL_OUTPUT_TABLE(X) BEAD_OUTPUT_TABLE(X)
// clang-format on

#define AS_ID(id, ...) id,
#define AS_ONE_MORE(...) +1 // NOLINT(bugprone-macro-parentheses): it is a term of a sum

enum input { INPUT_TABLE(AS_ID) INPUT_COUNT };
enum output { OUTPUT_TABLE(AS_ID) OUTPUT_COUNT };

enum { POOL_OUTPUTS = 0 POOL_OUTPUT_TABLE(AS_ONE_MORE) };
enum { FIRST_SETTING = POWER_W, SETTING_COUNT = WIRE_FEED_MM_S + 1 - FIRST_SETTING };

/* What a machine may report besides: a measurement of each output, then its uncorrected power. */
enum { PROGRAMMED_POWER_W = OUTPUT_COUNT, READING_COUNT };

/* A pool's sizes are zero once it has frozen. */
enum output_kind { KIND_TEMPERATURE, KIND_POOL_SIZE, KIND_BEAD_SIZE, KIND_COUNT };

struct quantity {
    const char *name;
    int decimals;
    struct range possible; /* anything outside is a fault, not a reading */
    bool optional;
    enum output_kind kind; /* of an output */
};

extern const struct quantity input_quantities[INPUT_COUNT];
extern const struct quantity output_quantities[OUTPUT_COUNT];
extern const struct quantity reading_quantities[READING_COUNT];

/* How the outputs of one kind are shown and judged. */
struct output_traits {
    int shown_decimals;
    double band_share, deadband_share; /* of a target, and of a limit */
    double error_weight;               /* of its relative error, against a size's */
};

const struct output_traits *traits_of(int output);

static inline bool output_is(int output, enum output_kind kind)
{
    return output_quantities[output].kind == kind;
}

/* By name, in any letter case; -1 if there is none. */
int output_named(const char *name);

/* NAN stands for a value that was not given. */
bool quantity_check(const struct quantity *quantity, double value, struct error *err);
