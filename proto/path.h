/* A toolpath, whatever it was read from: straight moves between timed points. */
#pragma once

#include <stddef.h>

#include "proto/sample.h"

/* The power holds until the next waypoint. The last one's is zero. */
struct waypoint {
    double t_s;
    struct vec3 at;
    double power_w;
};

/* All zero is a path that has not left the origin. */
struct path {
    double start_s; /* waypoints count their time from here */
    struct waypoint *points;
    size_t count, capacity;
};

struct path_summary {
    double duration_s, on_time_s, on_length_mm, highest_power_w;
    struct range lit_mm[3];
};

struct path path_copy(const struct path *path);
void path_release(struct path *path);

/* A move that takes no time is a jump, and dark. Jumps before any other move set the start. */
void path_move(struct path *path, struct vec3 to, double duration_s, double power_w);

struct waypoint path_end(const struct path *path);
struct path_summary path_summarise(const struct path *path);

/* Walks along a path tick by tick. Start it as {path}. */
struct path_cursor {
    const struct path *path;
    size_t point;
    double t_s;
};

/* One more than the number of the last tick, which is at the path's end or just past it. */
long path_tick_count(const struct path *path);

/* The next piece of the path before a time; false once the cursor is there. */
bool path_next_stroke(struct path_cursor *cursor, double until_s, struct stroke *stroke);
bool path_is_at_end(const struct path_cursor *cursor);
void path_skip_to(struct path_cursor *cursor, double t_s);

static inline double tick_time_s(long tick)
{
    return (double)tick / TICKS_PER_S;
}

/* What the machine would report at the cursor. Pulses that fall between ticks are reported by their
 * mean over the coming tick, since the ticks might meet only their tops. */
struct sample path_sample(const struct path_cursor *cursor);

/* That mean over the height of those pulses; 1 if there are none. */
double path_duty(const struct path_cursor *cursor);
