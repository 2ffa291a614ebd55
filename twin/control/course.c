#include "twin/control/course.h"

static const double on_path_mm = 0.2;

void course_holding_heading(struct course *course, struct vec3 from, struct vec3 heading,
                            double speed_mm_s)
{
    course->ticks = COURSE_TICKS;
    for (int tick = 0; tick <= COURSE_TICKS; tick++) {
        course->at[tick] = vec3_add(from, vec3_scale(heading, speed_mm_s * tick * TICK_S));
        course->speed_mm_s[tick] = speed_mm_s;
    }
}

void course_along_path(struct course *course, struct path_cursor from)
{
    double start_s = from.t_s;
    for (course->ticks = 0;; course->ticks++) {
        path_skip_to(&from, start_s + course->ticks * TICK_S);
        struct sample sample = path_sample(&from);
        if (sample.input[POWER_W] == 0 && course->ticks > 0) {
            course->ticks--;
            return;
        }
        course->at[course->ticks] = sample_position(&sample);
        course->speed_mm_s[course->ticks] = sample.input[SPEED_MM_S];
        if (course->ticks == COURSE_TICKS)
            return;
    }
}

/* The share of a lit move at which the machine is, or NAN if it is not on that move. */
static double share_of_move(const struct waypoint *from, struct vec3 at, struct vec3 heading)
{
    struct vec3 move = vec3_sub(from[1].at, from->at);
    double length = plan_length(move);
    if (from->power_w <= 0 || plan_dot(move, heading) < -0.5 * length)
        return NAN;
    double share = length > 0 ? plan_dot(vec3_sub(at, from->at), move) / square(length) : 0;
    bool is_passed = share > 1 - 1e-9;
    share = clamp(share, 0, 1);
    bool is_near = vec3_distance(vec3_between(from->at, from[1].at, share), at) < on_path_mm;
    return is_near && !is_passed ? share : NAN;
}

bool course_locate(struct path_cursor *cursor, struct vec3 at, struct vec3 heading)
{
    const struct path *path = cursor->path;
    for (size_t tried = 0; tried + 1 < path->count; tried++) {
        size_t point = (cursor->point + tried) % (path->count - 1);
        const struct waypoint *from = &path->points[point];
        double share = share_of_move(from, at, heading);
        if (!isnan(share)) {
            *cursor =
                (struct path_cursor){path, point, from->t_s + share * (from[1].t_s - from->t_s)};
            return true;
        }
    }
    return false;
}
