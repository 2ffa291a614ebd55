/* Everything that a network may take as an input. A model file names the ones that it does. */
#pragma once

#include "models/heat/field.h"

/* It goes up with any change to the coarse field or to a feature that gives a network other inputs
 * for the same build. */
#define FEATURES_VERSION "1"

// clang-format off
#define MOTION_FEATURE_TABLE(X)                                                                    \
    /* The paper's: they describe one coupon, and are of no use on another part. */                \
    X(T_S,              "t_s",              "The time since the first sample")                     \
    X(X_MM,             "x_mm",             "The beam's place")                                    \
    X(Y_MM,             "y_mm",             "The beam's place")                                    \
    X(Z_MM,             "z_mm",             "The beam's place")                                    \
    X(POWER_W,          "power_w",          "The mean over the tick")                              \
    X(SPEED_MM_S,       "speed_mm_s",       "Over the tick; 0 while dark")                         \
    X(LIT_S,            "lit_s",            "Since the laser lit, up to 1 s")                      \
    X(DARK_S,           "dark_s",           "Since it went out, up to 1.5 s")                      \
    X(LAYER_MM,         "layer_mm",         "The job's")                                           \
    X(BEAD_MM,          "bead_mm",          "The job's bead width")                                \
    X(CONVECTION_W_M2K, "convection_w_m2k", "The job's")

/* After the coarse field's own outputs, and before its probes. Most tell the network how the mesh
 * happens to lie under the pool, which is what the coarse outputs' error depends on. */
#define FIELD_FEATURE_TABLE(X)                                                                     \
    X(MET_SHARE,          "met_share",          "The share of the beam's power that met metal")    \
    X(OFF_NODE,           "off_node",           "The beam's squared distance from a node, in plan")\
    X(NODE_ABOVE,         "node_above",         "Its height over the node below")                  \
    X(POOL_AHEAD_MM,      "pool_ahead_mm",      "The pool's front, from the beam")                 \
    X(POOL_ASIDE_MM,      "pool_aside_mm",      "The middle of its width, towards the open side")  \
    X(NEAR_BEND_RAD,      "near_bend_rad",      "The path's turn in the last half of a half-width")\
    X(FAR_BEND_RAD,       "far_bend_rad",       "Its turn in the last two half-widths")            \
    X(FLOOR_SINE,         "floor_sine",         "Where the pool's floor lies between two nodes")   \
    X(FLOOR_COSINE,       "floor_cosine",       "The same, a quarter of an element on")            \
    X(FLOOR_AWAY_MM,      "floor_away_mm",      "Its deepest place from the beam, in plan")        \
    X(OVER_FLOOR_C,       "over_floor_c",       "The temperature an element above that")           \
    X(UNDER_FLOOR_C,      "under_floor_c",      "The temperature an element below it")             \
    X(BULK_SIZE,          "bulk_size",          "The cube root of the molten volume")              \
    X(BULK_SUPERHEAT,     "bulk_superheat",     "The same, weighted by the heat beyond melting")   \
    X(BULK_AHEAD,         "bulk_ahead",         "That volume's centre, ahead of the beam")         \
    X(BULK_BELOW,         "bulk_below",         "Its centre, below the beam")                      \
    X(BULK_ALONG_SPREAD,  "bulk_along_spread",  "Its spread along the path")                       \
    X(BULK_ACROSS_SPREAD, "bulk_across_spread", "Its spread across the path")                      \
    X(BULK_DOWN_SPREAD,   "bulk_down_spread",   "Its spread in depth")                             \
    X(BULK_TILT,          "bulk_tilt",          "How much deeper it lies further ahead")           \
    X(NEAR_PLATE_DEFICIT_MM, "near_plate_lack_mm", "What rounding took from the plate's near edges")\
    X(FAR_PLATE_DEFICIT_MM,  "far_plate_lack_mm",  "The same, for edges that only the heat meets") \
    X(AHEAD_DEFICIT,      "lack_ahead",         "Metal that rounding took from before the bead")   \
    X(AHEAD_SKEW,         "lack_ahead_skew",    "Its first moment, towards the open side")         \
    X(AHEAD_SPREAD,       "lack_ahead_spread",  "Its second moment")                               \
    X(NOSE_DEFICIT,       "lack_nose",          "The same, at the bead's nose")                    \
    X(NOSE_SKEW,          "lack_nose_skew",     "Its first moment")                                \
    X(NOSE_SPREAD,        "lack_nose_spread",   "Its second moment")                               \
    X(BEHIND_DEFICIT,     "lack_behind",        "The same, behind the beam")                       \
    X(BEHIND_SKEW,        "lack_behind_skew",   "Its first moment")                                \
    X(BEHIND_SPREAD,      "lack_behind_spread", "Its second moment")

#define AS_FEATURE(id, ...) FEATURE_##id,

/* The 49 probes have their table in features.c. */
enum feature {
    MOTION_FEATURE_TABLE(AS_FEATURE)
    FEATURE_FIELD_OUTPUTS,
    FEATURE_LAST_FIELD_OUTPUT = FEATURE_FIELD_OUTPUTS + POOL_OUTPUTS - 1,
    FIELD_FEATURE_TABLE(AS_FEATURE)
    FEATURE_PROBES,
    FEATURE_COUNT = FEATURE_PROBES + 49,
};
// clang-format on

enum { FIRST_MOTION_FEATURE = FEATURE_POWER_W, FIRST_FIELD_FEATURE = FEATURE_FIELD_OUTPUTS };

const char *feature_name(int feature);

/* -1 if there is none. */
int feature_named(const char *name);

/* The mesh of the field that features are read from. */
struct resolution feature_resolution(const struct job *job);

/* Sets the features from FEATURE_MET_SHARE on. */
void features_probe(const struct field *field, const struct job *job,
                    float features[FEATURE_COUNT]);
