/* Changes the power in a G-code program, and keeps all else: its stops, gas, powder and offsets. */
#pragma once

#include "proto/toolpath/edit.h"

/* The least change of power that such a program can be given. */
bool gcode_power_step_w(struct lines *program, const struct dialect *dialect, double *step_w,
                        struct error *err);

/* A move is cut where the power changes, if that leaves it the same move on every control. The
 * result has been read back and compared with the program. The caller frees it. NULL on failure. */
char *gcode_edit(struct edit *edit, struct error *err);
