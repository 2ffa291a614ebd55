/* Gathers a running build's entries, and hands them to the recorder in blocks. */
#pragma once

#include "daemon/recording/layout.h"
#include "daemon/recording/recorder.h"

/* All zero has no build. */
struct build_log {
    struct recorder *recorder;
    int64_t id;
    int64_t rows[ENTRY_KINDS]; /* of the build so far */
    struct sheet gathered[ENTRY_KINDS];
    double first_t_s, latest_t_s; /* of the gathered samples, on the twin's clock */
    int fresh_blocks, fresh_rows; /* since the last were sealed */
};

/* For a build that has so many entries already. */
struct build_log build_log_of(struct recorder *recorder, int64_t id, int64_t samples,
                              int64_t setpoints);
void build_log_release(struct build_log *log);

void build_log_add(struct build_log *log, enum entry_kind kind, const struct entry *entry);

/* Call it several times a second. */
void build_log_flush(struct build_log *log);

/* Flushes too. For when no more will come for a while. */
void build_log_seal(struct build_log *log);

/* Then it has no build. */
void build_log_finish(struct build_log *log);
