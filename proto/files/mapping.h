/* Which column, tag or register is which quantity, and in what unit. Run files, bead tables and the
 * bridges all use it. */
#pragma once

#include "proto/clock_text.h"
#include "proto/files/settings.h"
#include "proto/sample.h"
#include "proto/units.h"

/* Everything that a name can stand for: the inputs, the readings, the outputs, and a flag that
 * gates the power. */
enum {
    FIRST_READING_SIGNAL = INPUT_COUNT,
    FIRST_OUTPUT_SIGNAL = FIRST_READING_SIGNAL + READING_COUNT,
    LASER_ON_SIGNAL = FIRST_OUTPUT_SIGNAL + OUTPUT_COUNT,
    SIGNAL_COUNT
};

const struct quantity *signal_quantity(int signal);

enum empty_cells { EMPTY_REFUSED, EMPTY_HOLDS, EMPTY_SKIPS };

/* From [mapping]: "NAME", "NAME in UNIT" or "NAME in FACTOR UNIT". All zero is no mapping. */
struct mapping {
    char sources[SIGNAL_COUNT][PLAIN_NAME_SIZE];
    double dates, empty_cells; /* an enum date_order and an enum empty_cells */
};

enum { MAPPING_SETTINGS = SIGNAL_COUNT + 2 };

/* Its rows of a settings table, for a mapping that lies at `offset` in the target. */
void mapping_settings(struct setting rows[MAPPING_SETTINGS], size_t offset);

struct origin {
    char name[PLAIN_NAME_SIZE];
    struct unit unit; /* of no dimension, if the mapping gives none */
};

/* Of a value in a mapping, for a quantity such as x_mm. */
bool origin_parse(const char *text, const char *quantity, struct origin *source, struct error *err);

/* Of a mapping that has been read without error. */
struct origin mapping_source(const struct mapping *mapping, int signal);

/* Where each signal is among some names, or -1, and its unit there. */
struct binding {
    int place[SIGNAL_COUNT];
    struct unit unit[SIGNAL_COUNT];
};

/* A name that the mapping does not give is recognised if it is a usual one and has a unit. The
 * inputs in `needed`, a bit for each, must be found. */
bool mapping_bind(const struct mapping *mapping, const char *const *names, int count,
                  unsigned needed, struct binding *binding, struct error *err);

/* How many of the time, position and power the names seem to give, with or without units. */
int mapping_count_essentials(const struct mapping *mapping, const char *const *names, int count);

enum { ESSENTIAL_SIGNALS = (1 << SPEED_MM_S) - 1 };

/* From values as their source has them, with NAN for those that it lacks. */
struct row binding_row(const struct binding *binding, const double values[SIGNAL_COUNT]);

/* on, true, yes and their opposites, as 1 and 0. */
bool flag_read(const char *text, double *value);
