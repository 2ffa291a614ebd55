/* A path as G-code in absolute millimetres, with the laser codes of a job's dialect. */
#pragma once

#include "proto/files/job.h"
#include "proto/path.h"

bool gcode_write(FILE *file, const struct path *path, const struct dialect *dialect,
                 struct error *err);
