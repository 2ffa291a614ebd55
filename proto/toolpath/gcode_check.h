/* Reads back what `plan` has made, before anything is written. It shares only the interpreter with
 * the code that it checks. */
#pragma once

#include "proto/toolpath/edit.h"
#include "proto/toolpath/laser_codes.h"

/* With block delete off and on, the result must make the program's moves and do all else that it
 * does at the same places. Only a power above a pilot's may differ. */
bool gcode_check_edit(const struct edit *edit, const struct laser_codes *codes, char *result,
                      struct error *err);

/* A program that was written for a path must give that path. */
bool gcode_check_path(const struct path *path, const struct dialect *dialect, char *result,
                      struct error *err);
