/* A machine's present state as plain values, for `meltwin ctl status`, the dashboard and metrics.
 */
#pragma once

#include "daemon/machine.h"
#include "proto/wire/json_body.h"

enum { MOST_SHOWN_ALERTS = 12 };

struct view {
    char name[MACHINE_NAME_SIZE], build[BUILD_SIZE], model[MODEL_IDENTITY_SIZE];
    uint64_t seq, samples, late_samples;
    double silent_s, bead_width_mm, layer_mm;
    bool is_armed, is_stale, has_finished, has_prediction, has_setpoint;
    struct prediction prediction;
    struct setpoint setpoint;
    double target[OUTPUT_COUNT], measured[OUTPUT_COUNT];
    struct range band[OUTPUT_COUNT];
    enum calibration_state calibration;
    double absorptivity;
    int alert_count; /* those that stand or are shelved, most severe first */
    struct alert alerts[MOST_SHOWN_ALERTS];
};

struct totals {
    uint64_t samples, predictions, setpoints, alerts, dropped, late, refused_keys, refused_machines;
    uint64_t unrecorded, database_bytes;
    bool is_recording;
};

void view_fill(struct view *view, const struct machine *machine, double host_s);
json_t *json_from_view(const struct view *view);

/* With an empty object under "machines". */
json_t *json_from_totals(const struct totals *totals);
