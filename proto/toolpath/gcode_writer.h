/* A path as G-code in absolute millimetres, with the laser codes of a job's dialect. */
#pragma once

#include "proto/files/job.h"
#include "proto/path.h"

/* The result has been read back and compared with the path. The caller frees it. NULL on failure.
 */
char *gcode_write(const struct path *path, const struct dialect *dialect, struct error *err);
