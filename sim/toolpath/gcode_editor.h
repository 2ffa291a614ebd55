/* Changes the power in a G-code program, and keeps all else: its stops, gas, powder and offsets. */
#pragma once

#include "proto/files/job.h"
#include "proto/files/lines.h"
#include "proto/path.h"

/* The program's lines must have been kept. `wanted` is its own path with other powers. A move is
 * cut where the power changes. */
bool gcode_edit(FILE *file, struct lines *program, const struct path *wanted,
                const struct dialect *dialect, struct error *err);
