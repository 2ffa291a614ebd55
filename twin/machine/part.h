/* All that is known of the part that a machine is building: its twins, what its sensors have
 * taught, and the latest prediction. */
#pragma once

#include "models/heat/trail.h"
#include "twin/arrival/arrival.h"
#include "twin/machine/setup.h"
#include "twin/machine/start.h"
#include "twin/sensors/calibration.h"
#include "twin/twin.h"

struct part {
    struct twin *twin;
    struct twin *shadow; /* at less power, for the sensitivity; NULL before the first reading */
    struct twin *uncorrected; /* NULL until calibration first corrects the twin */
    struct calibration calibration;
    struct start start;
    struct trail trail;
    struct prediction prediction; /* on the machine's clock */
    double unsteered_w;           /* the latest lit power before any armed setpoint */
    bool has_prediction, has_been_steered;
};

/* A cold one. */
struct part *part_create(const struct setup *setup);
struct part *part_duplicate(const struct part *part);
void part_destroy(struct part *part);

/* It restores into a part that is new. */
void part_archive(struct part *part, const struct setup *setup, struct archive *archive);

/* After its twin has taken a sample. `shadow` is set to the shadow twin's prediction, if it makes
 * one. */
void part_follow(struct part *part, const struct telemetry *telemetry, const struct sample *sample,
                 const struct beginning *build, struct prediction *shadow);

/* With each prediction, on the twin's clock. */
void part_calibrate(struct part *part, const struct prediction *prediction,
                    const struct prediction *shadow, const struct machine_settings *settings,
                    struct alarms *alarms);

/* Why the twin is doubted, to follow "because". NULL if it is not. */
const char *part_doubt(const struct part *part, const struct alarms *alarms);

/* Tells a new part what the one before has left on the plate. That one is of no more use. */
void part_succeed(struct part *part, struct part *former, double elapsed_s, bool has_new_clock);

/* Before its twin takes a sample: what the way that it came shows to have been missed. */
void part_note_arrival(struct part *part, const struct arrival *arrival,
                       const struct timeline *now);
