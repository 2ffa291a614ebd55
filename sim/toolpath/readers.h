/* The toolpath formats. Each reader appends to a path. */
#pragma once

#include "proto/files/job.h"
#include "proto/files/lines.h"
#include "proto/path.h"
#include "sim/toolpath/laser_codes.h"

/* One block that has been obeyed, and the modes that it left. */
struct gcode_step {
    const char *text;
    const struct block *block;
    const struct laser *laser;
    bool is_move, is_relative;
    int motion; /* the number of G0 to G3 */
    struct vec3 from, origin;
    double unit_mm, until_s;
};

/* All zero is nobody. */
struct gcode_listener {
    void (*hear)(void *context, const struct gcode_step *step);
    void *context;
};

bool gcode_recognises(const char *line);
bool gcode_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                struct gcode_listener listener, struct error *err);

bool event_series_recognises(const char *line);
bool event_series_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                       struct error *err);

/* `remark` is set when the file is usable but the user should know something. */
bool scan_path_recognises(const char *line);
bool scan_path_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                    struct error *remark, struct error *err);

/* Watts, from a power as the file writes it. */
static inline double dialect_watts(const struct dialect *dialect, double written)
{
    if (isnan(dialect->full_power_w))
        return written;
    return written * dialect->full_power_w /
           (isnan(dialect->full_power_value) ? 1 : dialect->full_power_value);
}

/* Refuses a move that no machine makes, and adds any other. */
bool add_move(struct path *path, struct vec3 to, double duration_s, double power_w,
              struct error *err);
