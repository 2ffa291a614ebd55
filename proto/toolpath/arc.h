/* G2 and G3: arcs and helices, as chords. Axes are ordered so that the arc lies in x and y. */
#pragma once

#include "base/error.h"
#include "base/vec3.h"

struct arc {
    struct vec3 from, to, centre;
    double start_angle, sweep, start_radius, end_radius, length;
    int chords;
};

/* A negative radius asks for the longer way round. */
bool arc_centre(struct vec3 from, struct vec3 to, double radius, bool clockwise,
                struct vec3 *centre, struct error *err);

/* An arc that ends where it starts is a whole circle. */
bool arc_through(struct vec3 from, struct vec3 to, struct vec3 centre, bool clockwise, double turns,
                 struct arc *arc, struct error *err);

/* The place at a share of its length. */
struct vec3 arc_point(const struct arc *arc, double share);
