/* One build's sensors, and the correction of the absorbed power that the declared ones earn. */
#pragma once

#include "twin/sensors/monitor.h"

/* A second twin runs at this share of the power. The difference is the sensitivity. */
#define SHADOW_SCALE 0.9

/* Past this factor, a sensor that reads wrongly is as likely as a machine unlike its job. */
#define LARGE_CORRECTION 1.185

enum calibration_state {
    CALIBRATION_NONE,
    CALIBRATION_SETTLING,
    CALIBRATION_SETTLED,
    CALIBRATION_FROZEN
};

extern const char *const calibration_state_names[];

/* All zero is the start of a build. */
struct calibration {
    struct monitor monitors[OUTPUT_COUNT];
    enum calibration_state state;
    double log_scale, felt_log_scale, soaked_log_scale, settled_log_scale;
    bool has_settled;
};

/* Returns whether any sensor has given a reading in this build. */
bool calibration_read(struct calibration *calibration, const struct sample *sample);

/* It learns nothing from a doubtful prediction, whose error may lie in the part and not the power.
 */
void calibration_update(struct calibration *calibration, const struct prediction *prediction,
                        const struct prediction *shadow, const struct machine_settings *settings,
                        struct alarms *alarms);

/* What the sensors say that no correction explains, to follow "because". NULL if there is nothing.
 */
const char *calibration_doubt(const struct calibration *calibration, const struct alarms *alarms);

/* It is about to be doubted then, or to come back inside. */
bool calibration_is_at_bound(const struct calibration *calibration);

/* Whether a declared sensor has long agreed with a twin that missed some history. */
bool calibration_vouches(const struct calibration *calibration);

/* It starts again, and its alarms are cleared. */
void calibration_forget(struct calibration *calibration, struct alarms *alarms);

void calibration_archive(struct calibration *calibration, struct archive *archive);

/* For twin_scale_power(). */
static inline double calibration_scale(const struct calibration *calibration)
{
    return exp(calibration->log_scale);
}
