/* A machine's present state as plain values, which may be copied to another thread. */
#pragma once

#include "models/surrogate/model.h"
#include "twin/sensors/calibration.h"

enum { MOST_SHOWN_ALERTS = 12 };

struct machine_status {
    char name[MACHINE_NAME_SIZE], build[BUILD_SIZE], model[MODEL_IDENTITY_SIZE];
    enum model_kind kind;
    uint64_t seq, samples, late_samples;
    double silent_s, bead_width_mm, layer_mm;
    bool is_armed, is_stale, has_finished, has_prediction, has_setpoint;
    struct prediction prediction;
    struct setpoint setpoint;
    double target[OUTPUT_COUNT], measured[OUTPUT_COUNT];
    struct range band[OUTPUT_COUNT];
    enum calibration_state calibration;
    double power_scale, absorptivity; /* the correction, and the job's with it */
    int alert_count;                  /* those that stand or are shelved, most severe first */
    struct alert alerts[MOST_SHOWN_ALERTS];
};
