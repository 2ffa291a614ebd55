/* A build, summed up layer by layer in memory that does not grow with its length. */
#pragma once

#include "proto/sample.h"

struct statistics {
    double seconds, sum; /* the sum is over time */
    struct range range;
};

/* One stretch of the path, standing for the ticks since the last. */
struct spot {
    float x_mm, y_mm;
    bool is_out_of_band;
};

struct layer {
    double first_z_mm;
    struct range t_s;
    double lit_s, energy_j, doubtful_s, out_of_band_s;
    struct statistics outputs[OUTPUT_COUNT];
    struct spot *spots;
    size_t spot_count, spot_capacity;
};

/* Start it as {layer_mm}, and set the bands. They may change between rows. */
struct layers {
    double layer_mm;
    struct range band[OUTPUT_COUNT];
    struct layer *at;
    size_t count, capacity, spot_total;
    struct range x_mm, y_mm, t_s;
    double lit_s, power_w; /* as of the last row */
    int thinnings;
    bool has_begun;
};

/* The statistics are of settled rows. */
void layers_add(struct layers *layers, const struct row *row, enum quality quality);

/* Whether the last row was. */
static inline bool layers_are_settled(const struct layers *layers)
{
    return layers->power_w > 0 && layers->lit_s > SETTLING_TICKS * TICK_S - 1e-6;
}

void layers_release(struct layers *layers);
