#include "proto/toolpath/arc.h"

static const double chord_error_mm = 0.001, most_turns = 1000;

/* What rounding in a file can explain. */
static double slack_mm(double radius)
{
    return 0.03 + 0.002 * radius;
}

bool arc_centre(struct vec3 from, struct vec3 to, double radius, bool clockwise,
                struct vec3 *centre, struct error *err)
{
    struct vec3 chord = vec3_sub(to, from);
    double half = plan_length(chord) / 2;
    if (half == 0)
        return refuse(err, "R cannot place an arc that ends where it starts; use I and J");
    if (half > fabs(radius) + slack_mm(half))
        return refuse(err, "an arc of radius %g mm cannot join points %g mm apart", fabs(radius),
                      2 * half);
    double left = sqrt(greater(square(radius) - square(half), 0)) / (2 * half);
    if (clockwise == (radius > 0))
        left = -left;
    *centre =
        vec3_add(vec3_between(from, to, 0.5), (struct vec3){-chord.y * left, chord.x * left, 0});
    return true;
}

bool arc_through(struct vec3 from, struct vec3 to, struct vec3 centre, bool clockwise, double turns,
                 struct arc *arc, struct error *err)
{
    struct vec3 start = vec3_sub(from, centre);
    struct vec3 end = vec3_sub(to, centre);
    double radius = plan_length(start);
    if (!(fabs(plan_length(end) - radius) <= slack_mm(radius)))
        return refuse(err, "the arc starts %g mm from its centre but ends %g mm from it", radius,
                      plan_length(end));
    if (turns < 1 || turns > most_turns)
        return refuse(err, "P asks for %g turns; expected 1 to %g", turns, most_turns);

    double sense = clockwise ? -1 : 1;
    double angle = sense * atan2(plan_cross(start, end), plan_dot(start, end));
    angle += 2 * M_PI * (floor(turns) - (angle > 1e-9));
    double chord_angle = clamp(sqrt(8 * chord_error_mm / radius), 1e-3, 0.1);
    *arc = (struct arc){
        .from = from,
        .to = to,
        .centre = centre,
        .start_angle = atan2(start.y, start.x),
        .sweep = sense * angle,
        .start_radius = radius,
        .end_radius = plan_length(end),
        .length = hypot(angle * radius, to.z - from.z),
        .chords = (int)(angle / chord_angle) + 1,
    };
    return true;
}

struct vec3 arc_point(const struct arc *arc, double share)
{
    double angle = arc->start_angle + share * arc->sweep;
    double radius = arc->start_radius + share * (arc->end_radius - arc->start_radius);
    return (struct vec3){arc->centre.x + radius * cos(angle), arc->centre.y + radius * sin(angle),
                         arc->from.z + share * (arc->to.z - arc->from.z)};
}
