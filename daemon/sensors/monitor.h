/* Watches one sensor against the twin: for a step, a drift, and a reading that is stuck or lost. */
#pragma once

#include "daemon/alerts/panel.h"
#include "daemon/machine_settings.h"
#include "daemon/sensors/bias.h"
#include "daemon/sensors/history.h"

/* The baseline is made in this many lit seconds. */
#define BASELINE_S 5.0

/* A change of absorbed power, as a logarithm, that is worth an alert when it comes slowly. */
#define DRIFT_LIMIT 0.08

/* All zero has seen no reading. */
struct monitor {
    bool has_reading, has_bias;
    double reading, reading_t_s; /* the latest, and when it came */
    bool is_fresh;
    double unchanged_s, invalid_s, valid_s, lit_s, unused_s;
    struct history history;
    struct bias bias;
    double surprise, last_surprise, noise_variance; /* of readings against what is expected */
    int noise_samples;
    double deviation; /* the model's, smoothed as the surprise is */
};

void monitor_read(struct monitor *monitor, double t_s, double reading);

/* Call it with each prediction. While `is_frozen`, it learns nothing. */
void monitor_judge(struct monitor *monitor, int output, struct expectation now,
                   const struct sensor_declaration *declaration, bool is_frozen,
                   struct panel *panel);
