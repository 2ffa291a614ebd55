/* Watches one sensor against the twin: for a step, a drift, and a reading that is stuck or lost. */
#pragma once

#include "twin/alerts/alarms.h"
#include "twin/machine_settings.h"
#include "twin/sensors/bias.h"
#include "twin/sensors/history.h"

/* The baseline is made in this many lit seconds. */
#define BASELINE_S 5.0

/* A change of absorbed power, as a logarithm, that is worth an alert when it comes slowly. */
#define DRIFT_LIMIT 0.08

/* In lit seconds. A shorter wait would disarm a machine for a hot spot that the twin missed. */
#define DISAGREES_AFTER_S 1.0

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
    double deviation;                /* the model's, smoothed as the surprise is */
    double disagreed_s;              /* lit, since it last read as the twin expects */
    double agreed_s, mean_log_error; /* with a twin that has missed some history */
};

void monitor_read(struct monitor *monitor, double t_s, double reading);

struct scrutiny {
    const struct sensor_declaration *declaration;
    double log_scale; /* of the twin's present correction */
    double unsoaked;  /* the part of that which is too new for the twin's metal to show */
    /* With either of these, it learns nothing. */
    bool is_suspect, has_missed_history;
};

/* Call it with each prediction. */
void monitor_judge(struct monitor *monitor, int output, struct expectation now,
                   const struct scrutiny *scrutiny, struct alarms *alarms);

void monitor_archive(struct monitor *monitor, struct archive *archive);
