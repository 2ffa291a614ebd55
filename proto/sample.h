/* What a machine says about one moment, and what is known or predicted of its pool. */
#pragma once

#include "base/archive.h"
#include "proto/quantity.h"

enum { TICK_US = 10000, TICKS_PER_S = 100 };
#define TICK_S 0.01

/* The pool has settled once the laser has been lit this long. */
enum { SETTLING_TICKS = 30 };

/* Power and speed hold from t_s until the next sample. What was not sent is NAN. */
struct sample {
    double input[INPUT_COUNT];
    double reading[READING_COUNT];
};

/* One row of a run. An output that is not known is NAN. */
struct row {
    struct sample sample;
    double output[OUTPUT_COUNT];
};

enum quality {
    QUALITY_GOOD,
    QUALITY_OUT_OF_RANGE,
    QUALITY_GAP,
    QUALITY_RECOVERED,
    QUALITY_DOUBTFUL,
    QUALITY_COUNT
};
extern const char *const quality_names[QUALITY_COUNT];

struct prediction {
    struct row row;
    struct range interval[OUTPUT_COUNT]; /* 90 %; NAN from a model that has none */
    enum quality quality;
    bool is_settled;
};

/* A straight move at a steady power: what the heat solver is driven by. */
struct stroke {
    struct vec3 from, to;
    double power_w, duration_s;
};

/* Every value NAN. */
struct row row_unknown(void);

struct sample sample_at(double t_s, struct vec3 position, double power_w, double speed_mm_s);

/* A meter on a dark laser reads a few watts, of either sign. This makes them none. */
void sample_zero_dark_power(struct sample *sample);

bool sample_check(const struct sample *sample, struct error *err);
void sample_archive(struct sample *sample, struct archive *archive);
void prediction_archive(struct prediction *prediction, struct archive *archive);

static inline struct vec3 sample_position(const struct sample *sample)
{
    return (struct vec3){sample->input[X_MM], sample->input[Y_MM], sample->input[Z_MM]};
}
