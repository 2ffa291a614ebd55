/* Changes the power in a G-code program, and keeps all else: its stops, gas, powder and offsets. */
#pragma once

#include "proto/files/job.h"
#include "proto/files/lines.h"
#include "proto/path.h"

struct edit {
    struct lines *program; /* whose lines have been kept */
    const struct dialect *dialect;
    const struct path *wanted; /* its own path, with other powers */
    double pilot_w;            /* a power up to this stays as it is */
    double unfollowed_s;       /* set to the lit time that could not be given the wanted power */
};

/* The least change of power that such a program can be given. */
bool gcode_power_step_w(struct lines *program, const struct dialect *dialect, double *step_w,
                        struct error *err);

/* A move is cut where the power changes, if that leaves it the same move on every control. The
 * result has been read back and compared with the program. The caller frees it. NULL on failure. */
char *gcode_edit(struct edit *edit, struct error *err);
