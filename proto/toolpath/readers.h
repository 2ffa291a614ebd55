/* The toolpath formats. Each reader appends to a path. */
#pragma once

#include "proto/files/job.h"
#include "proto/files/lines.h"
#include "proto/path.h"

bool gcode_recognises(const char *line);
bool gcode_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                struct error *err);

bool event_series_recognises(const char *line);
bool event_series_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                       struct error *err);

/* `remark` is set when the file is usable but the user should know something. */
bool scan_path_recognises(const char *line);
bool scan_path_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                    struct error *remark, struct error *err);

/* Refuses a move that no machine makes, and adds any other. */
bool add_move(struct path *path, struct vec3 to, double duration_s, double power_w,
              struct error *err);
