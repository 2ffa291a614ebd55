#include "proto/path.h"

#include "base/memory.h"

/* A waypoint this close to a tick is on it. */
static const double tolerance_s = 1e-6;

/* A laser that switches three times within this time is pulsing. */
static const double longest_pulse_s = 0.1;

struct path path_copy(const struct path *path)
{
    struct path copy = *path;
    copy.points = allocate_copy(path->points, path->count * sizeof *path->points);
    copy.capacity = path->count;
    return copy;
}

void path_release(struct path *path)
{
    free(path->points);
    *path = (struct path){0};
}

struct waypoint path_end(const struct path *path)
{
    return path->count ? path->points[path->count - 1] : (struct waypoint){0};
}

void path_move(struct path *path, struct vec3 to, double duration_s, double power_w)
{
    struct waypoint end = path_end(path);
    path->points = make_room(path->points, &path->capacity, path->count + 2, sizeof *path->points);
    if (duration_s <= 0 && path->count <= 1) {
        path->points[0] = (struct waypoint){0, to, 0};
        path->count = 1;
        return;
    }
    path->count += path->count == 0;
    end.power_w = duration_s > 0 ? power_w : 0;
    path->points[path->count - 1] = end;
    path->points[path->count++] = (struct waypoint){end.t_s + duration_s, to, 0};
}

struct path_summary path_summarise(const struct path *path)
{
    struct path_summary summary = {.duration_s = path_end(path).t_s,
                                   .lit_mm = {EMPTY_RANGE, EMPTY_RANGE, EMPTY_RANGE}};
    for (size_t i = 0; i + 1 < path->count; i++) {
        const struct waypoint *from = &path->points[i];
        if (from->power_w <= 0)
            continue;
        summary.on_time_s += from[1].t_s - from->t_s;
        summary.on_length_mm += vec3_distance(from->at, from[1].at);
        summary.highest_power_w = greater(summary.highest_power_w, from->power_w);
        for (int end = 0; end < 2; end++) {
            range_include(&summary.lit_mm[0], from[end].at.x);
            range_include(&summary.lit_mm[1], from[end].at.y);
            range_include(&summary.lit_mm[2], from[end].at.z);
        }
    }
    return summary;
}

long path_tick_count(const struct path *path)
{
    return (long)ceil((path_end(path).t_s - tolerance_s) * TICKS_PER_S) + 1;
}

bool path_is_at_end(const struct path_cursor *cursor)
{
    return cursor->point + 1 >= cursor->path->count;
}

static struct vec3 position_at(const struct path_cursor *cursor, double t_s)
{
    if (path_is_at_end(cursor))
        return path_end(cursor->path).at;
    const struct waypoint *from = &cursor->path->points[cursor->point];
    double share = (t_s - from->t_s) / (from[1].t_s - from->t_s);
    return vec3_between(from->at, from[1].at, clamp(share, 0, 1));
}

static void pass_finished_moves(struct path_cursor *cursor)
{
    while (!path_is_at_end(cursor) &&
           cursor->path->points[cursor->point + 1].t_s <= cursor->t_s + tolerance_s)
        cursor->point++;
}

void path_skip_to(struct path_cursor *cursor, double t_s)
{
    cursor->t_s = t_s;
    pass_finished_moves(cursor);
}

bool path_next_stroke(struct path_cursor *cursor, double until_s, struct stroke *stroke)
{
    pass_finished_moves(cursor);
    if (cursor->t_s >= until_s)
        return false;
    *stroke = (struct stroke){.from = position_at(cursor, cursor->t_s)};
    if (!path_is_at_end(cursor)) {
        const struct waypoint *from = &cursor->path->points[cursor->point];
        stroke->power_w = from->power_w;
        if (from[1].t_s < until_s - tolerance_s)
            until_s = from[1].t_s;
    }
    stroke->to = position_at(cursor, until_s);
    stroke->duration_s = until_s - cursor->t_s;
    cursor->t_s = until_s;
    return true;
}

static bool is_switch(const struct waypoint *point)
{
    return point->power_w > 2 * point[-1].power_w || point[-1].power_w > 2 * point->power_w;
}

static bool pulses_within_tick(const struct path_cursor *cursor)
{
    const struct waypoint *end = cursor->path->points + cursor->path->count;
    double until_s = cursor->t_s + TICK_S - tolerance_s;
    int switches = 0;
    for (const struct waypoint *point = &cursor->path->points[cursor->point + 1];
         point < end && point->t_s < until_s && switches < 3; point++)
        if (is_switch(point) && switches++ == 0)
            until_s = point->t_s + longest_pulse_s;
    return switches == 3;
}

struct coming_power {
    double mean_w, highest_w;
};

static struct coming_power power_over_tick(struct path_cursor cursor)
{
    double until_s = cursor.t_s + TICK_S;
    double energy_j = 0;
    double highest_w = 0;
    for (struct stroke stroke; path_next_stroke(&cursor, until_s, &stroke);) {
        energy_j += stroke.power_w * stroke.duration_s;
        highest_w = greater(highest_w, stroke.power_w);
    }
    return (struct coming_power){energy_j / TICK_S, highest_w};
}

double path_duty(const struct path_cursor *cursor)
{
    if (path_is_at_end(cursor) || !pulses_within_tick(cursor))
        return 1;
    struct coming_power power = power_over_tick(*cursor);
    return power.mean_w > 0 ? power.mean_w / power.highest_w : 1;
}

struct sample path_sample(const struct path_cursor *cursor)
{
    double t_s = cursor->path->start_s + cursor->t_s;
    struct vec3 at = position_at(cursor, cursor->t_s);
    if (path_is_at_end(cursor))
        return sample_at(t_s, at, 0, 0);
    const struct waypoint *from = &cursor->path->points[cursor->point];
    return sample_at(t_s, at,
                     pulses_within_tick(cursor) ? power_over_tick(*cursor).mean_w : from->power_w,
                     vec3_distance(from->at, from[1].at) / (from[1].t_s - from->t_s));
}
