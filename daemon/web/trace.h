/* A build's predictions, thinned for drawing: the last minute in detail, and the whole path. */
#pragma once

#include <jansson.h>

#include "proto/events.h"

enum { RECENT_POINTS = 600, PATH_POINTS = 2000, MOST_MARKS = 50 };

struct moment {
    double t_s;
    float power_w, output[OUTPUT_COUNT], low[OUTPUT_COUNT], high[OUTPUT_COUNT],
        measured[OUTPUT_COUNT];
    bool is_settled;
};

struct path_point {
    float x_mm, y_mm, z_mm, output[OUTPUT_COUNT];
    bool starts_track;
};

struct mark {
    float x_mm, y_mm, z_mm;
    char name[ALERT_NAME_SIZE];
};

/* Its counts only rise, so that a reader can ask for what is new. */
struct trace {
    unsigned build_number, thinnings;
    unsigned moment_count, point_count, mark_count;
    bool has_gone_dark, starts_track;
    struct moment moments[RECENT_POINTS];
    struct path_point points[PATH_POINTS];
    struct mark marks[MOST_MARKS];
};

void trace_restart(struct trace *trace);
bool trace_is_due(const struct trace *trace, const struct prediction *prediction);
void trace_add(struct trace *trace, const struct prediction *prediction, const double *measured);
void trace_mark(struct trace *trace, const struct alert *alert, struct vec3 at);

/* How much of a trace a reader has. */
struct trace_cursor {
    unsigned build_number, thinnings, moment_count, point_count;
};

/* What is new since the cursor, which it moves on. */
json_t *json_from_trace(const struct trace *trace, struct trace_cursor *cursor);
