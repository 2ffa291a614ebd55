#include "models/surrogate/features.h"

#include <string.h>

#include "base/memory.h"

#define AS_NAME(id, name, ...) name,
#define AS_FIELD_NAME(id, name, ...) "field_" name,

// NOLINTBEGIN(bugprone-suspicious-missing-comma): the prefix is meant to join the name
static const char *const plain_names[FEATURE_PROBES] = {
    MOTION_FEATURE_TABLE(AS_NAME) POOL_OUTPUT_TABLE(AS_FIELD_NAME) FIELD_FEATURE_TABLE(AS_NAME)};
// NOLINTEND(bugprone-suspicious-missing-comma)

enum reading { TEMP, SOLID, DROP };
enum pairing { ON_PATH, BOTH_SIDES, DIFFERENCE };

/* Places are in beam half-widths: ahead, to the side and down. A pair of places gives its mean and
 * the size of its difference, so a part and its mirror image look the same. */
struct probe_feature {
    const char *name;
    enum reading reading;
    enum pairing pairing;
    struct vec3 place;
};

#define NAMED(what, ahead, side, down) what "(" #ahead " " #side " " #down ")"
#define FEATURE(what, reading, pairing, ahead, side, down) \
    {                                                      \
        NAMED(what, ahead, side, down), reading, pairing,  \
        {                                                  \
            ahead, side, down                              \
        }                                                  \
    }
#define UNDER(ahead, down) \
    FEATURE("temp", TEMP, ON_PATH, ahead, 0, down), FEATURE("solid", SOLID, ON_PATH, ahead, 0, down)
#define BESIDE(ahead, side, down)                                  \
    FEATURE("temp", TEMP, BOTH_SIDES, ahead, side, down),          \
        FEATURE("temp_skew", TEMP, DIFFERENCE, ahead, side, down), \
        FEATURE("solid", SOLID, BOTH_SIDES, ahead, side, down),    \
        FEATURE("solid_skew", SOLID, DIFFERENCE, ahead, side, down)
#define DROP_AT(ahead) FEATURE("drop", DROP, ON_PATH, ahead, 0, 0)
#define DROP_BESIDE(ahead, side)                       \
    FEATURE("drop", DROP, BOTH_SIDES, ahead, side, 0), \
        FEATURE("drop_skew", DROP, DIFFERENCE, ahead, side, 0)

static const struct probe_feature probes[] = {
    UNDER(2.5, 0.5),        UNDER(1, 0.5),    UNDER(0, 0.5),        UNDER(-1, 0.5),
    UNDER(-2, 0.5),         UNDER(-3.5, 0.5), UNDER(1.5, 1.5),      UNDER(0, 1.5),
    UNDER(-1.5, 1.5),       UNDER(-0.5, 2.5), UNDER(-1, 4),         BESIDE(-0.5, 1, 0.5),
    BESIDE(-0.5, 2, 1),     BESIDE(-1, 3, 1), BESIDE(-1, 1.5, 2.5), BESIDE(1.5, 1.5, 1),
    DROP_AT(2.2),           DROP_AT(1.4),     DROP_AT(-1.6),        DROP_BESIDE(-0.5, 1.4),
    DROP_BESIDE(-0.5, 2.2),
};

_Static_assert(FEATURE_PROBES + COUNT_OF(probes) == FEATURE_COUNT, "one feature for each entry");

/* In beam half-widths: the furthest probe, and the deepest drop that still matters. */
static const double probed_radius = 4, deepest_drop = 3;

/* In beam half-widths: a difference between the sides that leaves no doubt which is open. */
static const double clear_drop = 0.3;

/* In beam half-widths. The angle between two ticks' steps would mostly be the encoder's noise. */
static const double near_bend = 0.5, far_bend = 2;

/* In beam half-widths: an edge that the pool meets, and one that only the heat around it does. */
static const double near_edge = 2.5, far_edge = 7;

const char *feature_name(int feature)
{
    return feature < FEATURE_PROBES ? plain_names[feature] : probes[feature - FEATURE_PROBES].name;
}

int feature_named(const char *name)
{
    for (int feature = 0; feature < FEATURE_COUNT; feature++)
        if (strcmp(feature_name(feature), name) == 0)
            return feature;
    return -1;
}

struct resolution feature_resolution(const struct job *job)
{
    double half_width_mm = job->beam.half_width_mm;
    return (struct resolution){.element_mm = half_width_mm,
                               .fine_radius_mm = probed_radius * half_width_mm,
                               .margin_cells = 3,
                               .lead_cells = 4,
                               .adaptive = true,
                               .keeps_height_map = true};
}

/* Left, then right. Features of one place are next to each other, and share its readings. */
struct readings {
    float of[DROP + 1][2];
};

static void read_place(const struct field *field, const struct probe_feature *probe,
                       double scale_mm, struct readings *readings)
{
    for (int side = 0; side < (probe->pairing == ON_PATH ? 1 : 2); side++) {
        struct vec3 place = {probe->place.x, side ? -probe->place.y : probe->place.y,
                             -probe->place.z};
        struct vec3 place_mm = vec3_scale(place, scale_mm);
        if (probe->reading == DROP) {
            readings->of[DROP][side] =
                (float)field_drop_mm(field, place_mm, deepest_drop * scale_mm);
        } else {
            struct probe found = field_probe(field, place_mm);
            readings->of[TEMP][side] = found.temp_c;
            readings->of[SOLID][side] = found.solid;
        }
    }
}

/* Returns from -1, where the part is all to the beam's left, to 1, where it is all to the right. */
static float read_probes(const struct field *field, double half_width_mm, float *features)
{
    struct readings readings = {0};
    float drop_to_left_mm = 0;
    for (int i = 0; i < COUNT_OF(probes); i++) {
        const struct probe_feature *probe = &probes[i];
        if (probe->reading != SOLID && probe->pairing != DIFFERENCE)
            read_place(field, probe, half_width_mm, &readings);
        const float *pair = readings.of[probe->reading];
        features[i] = probe->pairing == ON_PATH      ? pair[0]
                      : probe->pairing == BOTH_SIDES ? (pair[0] + pair[1]) / 2
                                                     : fabsf(pair[0] - pair[1]);
        if (probe->reading == DROP && probe->pairing == DIFFERENCE)
            drop_to_left_mm += pair[0] - pair[1];
    }
    return (float)clamp(drop_to_left_mm / (clear_drop * half_width_mm), -1, 1);
}

static void read_floor(const struct field *field, float features[FEATURE_COUNT])
{
    /* The coarse pool's depth is off by an amount that repeats from one node to the next. */
    struct pool_floor floor = field_pool_floor(field);
    features[FEATURE_FLOOR_SINE] = sinf((float)(2 * M_PI * floor.node_above));
    features[FEATURE_FLOOR_COSINE] = cosf((float)(2 * M_PI * floor.node_above));
    features[FEATURE_FLOOR_AWAY_MM] = (float)floor.away_mm;
    features[FEATURE_OVER_FLOOR_C] = floor.over_c;
    features[FEATURE_UNDER_FLOOR_C] = floor.under_c;
}

static void read_bulk(const struct field *field, float features[FEATURE_COUNT])
{
    struct bulk bulk = field_pool_bulk(field);
    features[FEATURE_BULK_SIZE] = (float)bulk.size;
    features[FEATURE_BULK_SUPERHEAT] = (float)bulk.superheat;
    features[FEATURE_BULK_AHEAD] = (float)bulk.ahead;
    features[FEATURE_BULK_BELOW] = (float)bulk.below;
    features[FEATURE_BULK_ALONG_SPREAD] = (float)bulk.along_spread;
    features[FEATURE_BULK_ACROSS_SPREAD] = (float)bulk.across_spread;
    features[FEATURE_BULK_DOWN_SPREAD] = (float)bulk.down_spread;
    features[FEATURE_BULK_TILT] = (float)bulk.tilt;
}

static void read_deficit(const struct field *field, float open_side, float *feature)
{
    struct deficit strips[DEFICIT_STRIPS];
    field_deficit(field, strips);
    for (const struct deficit *strip = strips; strip < strips + DEFICIT_STRIPS; strip++) {
        *feature++ = strip->amount;
        *feature++ = strip->skew * open_side;
        *feature++ = strip->spread;
    }
}

void features_probe(const struct field *field, const struct job *job, float features[FEATURE_COUNT])
{
    double half_width_mm = job->beam.half_width_mm;
    /* What has a side is taken towards the open side, so that a mirror image looks the same. */
    float open_side = read_probes(field, half_width_mm, features + FEATURE_PROBES);
    read_floor(field, features);
    read_bulk(field, features);
    read_deficit(field, open_side, features + FEATURE_AHEAD_DEFICIT);

    struct beam_pose pose = field_beam_pose(field);
    features[FEATURE_MET_SHARE] = (float)pose.met_share;
    features[FEATURE_OFF_NODE] = (float)pose.off_node;
    features[FEATURE_NODE_ABOVE] = (float)pose.node_above;
    features[FEATURE_POOL_AHEAD_MM] = (float)pose.pool_ahead_mm;
    features[FEATURE_POOL_ASIDE_MM] = (float)pose.pool_left_mm * open_side;
    features[FEATURE_NEAR_PLATE_DEFICIT_MM] =
        (float)field_plate_deficit_mm(field, near_edge * half_width_mm);
    features[FEATURE_FAR_PLATE_DEFICIT_MM] =
        (float)field_plate_deficit_mm(field, far_edge * half_width_mm);
    features[FEATURE_NEAR_BEND_RAD] = (float)field_bend_rad(field, near_bend * half_width_mm);
    features[FEATURE_FAR_BEND_RAD] = (float)field_bend_rad(field, far_bend * half_width_mm);
}
