#include "models/heat/trail.h"

#include <string.h>

/* The cosine of 100 degrees. A path that has turned further is doubling back through its own pool,
 * and no longer says which way the pool lies. */
static const double sharpest_turn = -0.17;

/* In spacings: how far the path may stray from the straight legs that stand for it. */
static const double tolerance = 0.06;

struct trail trail_with_spacing(double spacing)
{
    return (struct trail){.spacing = spacing, .heading = {1, 0, 0}};
}

void trail_start(struct trail *trail, struct vec3 at)
{
    trail->beam = trail->bulge = trail->points[0] = at;
    trail->drift = (struct vec3){0};
    trail->count = 1;
}

static void add_point(struct trail *trail, struct vec3 point)
{
    memmove(trail->points + 1, trail->points, (TRAIL_POINTS - 1) * sizeof *trail->points);
    trail->points[0] = point;
    trail->count += trail->count < TRAIL_POINTS;
}

/* Points are evenly spaced, with one more on each corner, so that no chord cuts it off. */
static void lay_points(struct trail *trail, struct vec3 to)
{
    double bulge = plan_length(offset_from_segment(trail->bulge, trail->points[0], to));
    double latest = plan_length(offset_from_segment(trail->beam, trail->points[0], to));
    if (latest >= bulge)
        trail->bulge = trail->beam;
    if (greater(latest, bulge) > tolerance * trail->spacing) {
        add_point(trail, trail->bulge);
    } else if (plan_length(vec3_sub(to, trail->points[0])) >= trail->spacing) {
        add_point(trail, to);
        trail->bulge = to;
    }
}

void trail_extend(struct trail *trail, struct vec3 to)
{
    lay_points(trail, to);

    /* Smoothing over a short distance keeps a rounded or noisy position from shaking the source. */
    struct vec3 step = vec3_sub(to, trail->beam);
    double kept = exp(-plan_length(step) / (0.3 * trail->spacing));
    trail->drift = vec3_add(vec3_scale(trail->drift, kept), step);
    trail->beam = to;

    double length = plan_length(trail->drift);
    if (length > 1e-4 * trail->spacing)
        trail->heading = (struct vec3){trail->drift.x / length, trail->drift.y / length, 0};
}

void trail_archive(struct trail *trail, struct archive *archive)
{
    archive_vec3(archive, &trail->beam);
    archive_vec3(archive, &trail->bulge);
    archive_vec3(archive, &trail->drift);
    archive_vec3(archive, &trail->heading);
    archive_require(archive, fabs(plan_length(trail->heading) - 1) < 1e-9);
    archive_int(archive, &trail->count, 0, TRAIL_POINTS);
    for (int i = 0; i < trail->count; i++)
        archive_vec3(archive, &trail->points[i]);
}

/* Or its far end, if it is shorter than that. */
static struct vec3 place_behind(const struct trail *trail, double distance)
{
    struct vec3 at = trail->beam;
    for (const struct vec3 *point = trail->points; point < trail->points + trail->count; point++) {
        double length = plan_length(vec3_sub(*point, at));
        if (length > distance)
            return vec3_between(at, *point, distance / length);
        distance -= length;
        at = *point;
    }
    return at;
}

double trail_bend_rad(const struct trail *trail, double length)
{
    struct vec3 middle = place_behind(trail, length);
    struct vec3 latest = vec3_sub(trail->beam, middle);
    struct vec3 earlier = vec3_sub(middle, place_behind(trail, 3 * length));
    /* A trail that has barely begun has no bend, whichever way its first steps point. */
    double doubt = 0.1 * square(length);
    return fabs(atan2(plan_cross(earlier, latest), plan_dot(earlier, latest) + doubt));
}

void trail_frame(const struct trail *trail, double radius, struct path_frame *frame)
{
    struct leg *leg = frame->legs;
    *leg = (struct leg){trail->beam, trail->heading, {0, INFINITY}, 0};
    struct vec3 end = trail->beam;
    double along = 0;
    for (int i = 0; i < trail->count && -along < 1.2 * radius; i++) {
        struct vec3 step = vec3_sub(end, trail->points[i]);
        double length = plan_length(step);
        if (length < 0.3 * trail->spacing)
            continue;
        struct vec3 direction = vec3_scale(step, 1 / length);
        if (plan_dot(direction, trail->heading) < sharpest_turn)
            break;
        struct vec3 offset = vec3_sub(trail->points[i], leg->origin);
        if (fabs(plan_cross(leg->direction, offset)) > tolerance * trail->spacing)
            *++leg = (struct leg){end, direction, {0, 0}, along};
        leg->reach.low -= length;
        along -= length;
        end = trail->points[i];
    }
    leg->reach.low = -INFINITY;
    frame->count = (int)(leg - frame->legs) + 1;
}

struct vec3 path_frame_locate(const struct path_frame *frame, struct vec3 point)
{
    struct vec3 located = {0};
    double nearest = INFINITY;
    for (const struct leg *leg = frame->legs; leg < frame->legs + frame->count; leg++) {
        struct vec3 offset = vec3_sub(point, leg->origin);
        double forward = plan_dot(offset, leg->direction);
        double left = plan_cross(leg->direction, offset);
        double on_leg = clamp(forward, leg->reach.low, leg->reach.high);
        double distance = square(forward - on_leg) + square(left);
        if (distance < nearest) {
            nearest = distance;
            located = (struct vec3){leg->along + on_leg, left, 0};
        }
    }
    located.y = copysign(sqrt(nearest), located.y);
    return located;
}
