/* The samples, predictions and setpoints of a recorded build, in order. */
#pragma once

#include <jansson.h>

#include "daemon/recording/database.h"
#include "daemon/recording/tape.h"
#include "proto/files/lines.h"

/* It holds no transaction between tapes. A reader that stalls in one would make the daemon's
 * write-ahead log grow for as long as it stalled. */
struct playback {
    sqlite3_stmt *next_tape;
    int64_t build, tape_id, tape_first_sample;
    struct tape tape;
    int64_t next_sample;
    int64_t lost_samples; /* that the recorder could not keep */
};

/* A column for a row of `builds`. A running build then looks the same to each pass over it. */
#define LAST_TAPE_COLUMN "(SELECT max(id) FROM tapes) AS last_tape"

/* The row has the build's id and last_tape. `first_sample` is 0, or that of a checkpoint. */
bool playback_begin(struct playback *playback, sqlite3 *database, const json_t *build,
                    int64_t first_sample, struct error *err);
enum read_result playback_next(struct playback *playback, struct tape_entry *entry,
                               struct error *err);
void playback_release(struct playback *playback);
