/* Everything that a network may take as an input. A model file names the ones that it does. */
#pragma once

#include "models/heat/field.h"

enum feature {
    /* The paper's: they describe one coupon, and are of no use on another part. */
    FEATURE_T_S,
    FEATURE_X_MM,
    FEATURE_Y_MM,
    FEATURE_Z_MM,

    FEATURE_POWER_W,
    FEATURE_SPEED_MM_S,
    FEATURE_LIT_S,
    FEATURE_DARK_S,
    FEATURE_LAYER_MM,
    FEATURE_BEAD_MM,
    FEATURE_CONVECTION_W_M2K,

    /* From the coarse heat field. */
    FEATURE_FIELD_OUTPUTS,
    FEATURE_MET_SHARE = FEATURE_FIELD_OUTPUTS + POOL_OUTPUTS,
    FEATURE_OFF_NODE,
    FEATURE_NODE_ABOVE,
    FEATURE_POOL_AHEAD_MM,
    FEATURE_POOL_ASIDE_MM,
    FEATURE_NEAR_BEND_RAD,
    FEATURE_FAR_BEND_RAD,
    FEATURE_FLOOR_SINE,
    FEATURE_FLOOR_COSINE,
    FEATURE_FLOOR_AWAY_MM,
    FEATURE_OVER_FLOOR_C,
    FEATURE_UNDER_FLOOR_C,
    FEATURE_BULK_SIZE,
    FEATURE_BULK_SUPERHEAT,
    FEATURE_BULK_AHEAD,
    FEATURE_BULK_BELOW,
    FEATURE_BULK_ALONG_SPREAD,
    FEATURE_BULK_ACROSS_SPREAD,
    FEATURE_BULK_DOWN_SPREAD,
    FEATURE_BULK_TILT,
    FEATURE_NEAR_PLATE_LACK_MM,
    FEATURE_FAR_PLATE_LACK_MM,
    FEATURE_LACK,
    FEATURE_PROBES = FEATURE_LACK + 3 * LACK_STRIPS,
    FEATURE_COUNT = FEATURE_PROBES + 49,
};

enum { FIRST_MOTION_FEATURE = FEATURE_POWER_W, FIRST_FIELD_FEATURE = FEATURE_FIELD_OUTPUTS };

const char *feature_name(int feature);

/* -1 if there is none. */
int feature_named(const char *name);

/* The mesh of the field that features are read from. */
struct resolution feature_resolution(const struct job *job);

/* Sets the features from FEATURE_MET_SHARE on. */
void features_probe(const struct field *field, const struct job *job,
                    float features[FEATURE_COUNT]);
