/* Reading recordings back. A row is a JSON object, and a list of them is NULL on failure. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

struct recordings;

/* systemd's, or else XDG's. The caller frees it. */
char *default_state_folder(void);

bool recordings_exist(const char *folder);

/* NULL on failure. */
struct recordings *recordings_open(const char *folder, struct error *err);
void recordings_close(struct recordings *recordings);

/* Oldest first. */
json_t *recorded_builds(struct recordings *recordings, const char *machine, struct error *err);

/* By its id, its name, or "last"; of one machine, if that is not NULL. It has its job, and can be
 * played. */
json_t *recorded_build(struct recordings *recordings, const char *wanted, const char *machine,
                       struct error *err);

/* Its alerts and commands, in order. */
json_t *recorded_events(struct recordings *recordings, int64_t build, struct error *err);

/* For recovery: the machines that `meltwin ctl` has set up, and the open builds, latest first. */
json_t *recorded_machines(struct recordings *recordings, struct error *err);
json_t *recorded_open_builds(struct recordings *recordings, struct error *err);
int64_t recorded_setpoint_count(struct recordings *recordings, int64_t build);

/* These return bytes that the caller frees, or NULL if there are none. */
void *recorded_model(struct recordings *recordings, const char *identity, size_t *size);
void *recorded_loaded_path(struct recordings *recordings, const char *machine, size_t *size);
void *recorded_build_path(struct recordings *recordings, const char *machine, size_t *size);
void *recorded_checkpoint(struct recordings *recordings, int64_t build, int64_t *samples,
                          size_t *size);
