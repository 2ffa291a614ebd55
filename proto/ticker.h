/* Cuts telemetry of any rate into the model's ticks. Between samples, position is interpolated and
 * power holds. */
#pragma once

#include <stdint.h>

#include "proto/sample.h"

struct tick {
    struct stroke stroke; /* one tick long, at its mean power; longer for a skipped dark stretch */
    double speed_mm_s;    /* over the stroke */
    struct sample end;
    bool guessed; /* the samples on either side were too far apart to say what happened */
};

/* All zero before the first sample. */
struct ticker {
    bool started, is_gap;
    double origin_s, usual_interval_s;
    double lit_speed_mm_s; /* from the positions, smoothed; 0 while it is not needed */
    struct sample before, after;
    struct vec3 reached; /* where the move from `before` ends */
    int64_t before_us, after_us, done_us, next_tick_us;
    struct {
        struct stroke stroke;
        struct vec3 moved;
        double energy_j, lit_s;
        double reported_mm; /* NAN if the samples give no speed */
        bool guessed;
    } part;
};

/* Changes nothing if the sample is refused. Take all of its ticks before feeding the next. */
bool ticker_feed(struct ticker *ticker, const struct sample *sample, struct error *err);

/* The first sample gives a tick of no duration. With `may_skip`, dark ticks are given as one. */
bool ticker_next(struct ticker *ticker, bool may_skip, struct tick *tick);

void ticker_archive(struct ticker *ticker, struct archive *archive);

/* Where a lit beam really went between two samples: nowhere, if the second is further off
 * than their speeds allow. Then the machine jumped, or the samples missed a dark move. */
struct vec3 sample_reached(const struct sample *before, const struct sample *after);
