/* Materials, and the built-in ones. */
#pragma once

#include "base/error.h"

enum { PROPERTY_POINTS = 64 };

/* Linear between its points, constant outside them. */
struct property {
    int count;
    double temp_c[PROPERTY_POINTS], value[PROPERTY_POINTS];
};

struct material {
    double density_kg_m3;
    struct property specific_heat_j_kgk, conductivity_w_mk;
    double latent_heat_j_kg, solidus_c, liquidus_c, melt_c, emissivity;
    double boiling_c; /* only for alerts */
};

bool alloy_named(const char *name, struct material *material, struct error *err);
struct material alloy_default(void);
