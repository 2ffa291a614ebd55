/* Reading recorded builds back. */
#pragma once

#include <jansson.h>

#include "daemon/recording/database.h"
#include "daemon/recording/tape.h"
#include "proto/files/lines.h"

/* Finalises the statement, which may be NULL after a failure. Each row is an object. */
json_t *json_from_rows(sqlite3_stmt *statement, struct error *err);

/* Oldest first. NULL on failure. */
json_t *recorded_builds(sqlite3 *database, const char *machine, struct error *err);

/* By its id, its name, or "last"; of one machine, if that is not NULL. It has its job as well. */
json_t *recorded_build(sqlite3 *database, const char *wanted, const char *machine,
                       struct error *err);

/* Its alerts and commands, in order. */
json_t *recorded_events(sqlite3 *database, int64_t build, struct error *err);

/* These return bytes that the caller frees, or NULL if there are none. */
void *recorded_bytes(sqlite3 *database, const char *sql, const char *key, size_t *size);
void *recorded_model(sqlite3 *database, const char *identity, size_t *size);
void *recorded_checkpoint(sqlite3 *database, int64_t build, int64_t *samples, size_t *size);

struct playback {
    sqlite3_stmt *tapes;
    struct tape tape;
    int64_t next_sample;
    int64_t lost_samples; /* that the recorder could not keep */
};

/* `first_sample` is 0, or that of a checkpoint. */
bool playback_begin(struct playback *playback, sqlite3 *database, int64_t build,
                    int64_t first_sample, struct error *err);
enum read_result playback_next(struct playback *playback, struct tape_entry *entry,
                               struct error *err);
void playback_release(struct playback *playback);
