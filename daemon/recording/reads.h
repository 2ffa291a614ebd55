/* Reading recorded builds back. */
#pragma once

#include <jansson.h>

#include "daemon/recording/playback.h"

/* Finalises the statement, which may be NULL after a failure. Each row is an object. */
json_t *json_from_rows(sqlite3_stmt *statement, struct error *err);

/* Oldest first. NULL on failure. */
json_t *recorded_builds(sqlite3 *database, const char *machine, struct error *err);

/* By its id, its name, or "last"; of one machine, if that is not NULL. It has its job, and can be
 * played. */
json_t *recorded_build(sqlite3 *database, const char *wanted, const char *machine,
                       struct error *err);

/* Its alerts and commands, in order. */
json_t *recorded_events(sqlite3 *database, int64_t build, struct error *err);

/* These return bytes that the caller frees, or NULL if there are none. */
void *recorded_bytes(sqlite3 *database, const char *sql, const char *key, size_t *size);
void *recorded_model(sqlite3 *database, const char *identity, size_t *size);
void *recorded_checkpoint(sqlite3 *database, int64_t build, int64_t *samples, size_t *size);
