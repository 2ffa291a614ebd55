/* The last stretch of the lit path. It gives the heading, and the frame in which a pool on a curve
 * is measured: along the path and across it. */
#pragma once

#include "base/archive.h"

enum { TRAIL_POINTS = 48 };

struct trail {
    double spacing;
    struct vec3 beam;
    struct vec3 drift;                /* recent movement, fading with distance */
    struct vec3 heading;              /* a unit vector in the plan */
    struct vec3 bulge;                /* since the newest point, the place furthest off its chord */
    struct vec3 points[TRAIL_POINTS]; /* newest first */
    int count;
};

struct trail trail_with_spacing(double spacing);

/* The laser has come on here. The heading stays until the beam moves. */
void trail_start(struct trail *trail, struct vec3 at);
void trail_extend(struct trail *trail, struct vec3 to);
void trail_archive(struct trail *trail, struct archive *archive);

/* The angle between its last `length` and the stretch before that, which is twice as long. */
double trail_bend_rad(const struct trail *trail, double length);

/* Straight legs that run from far ahead of the beam to far behind it. */
struct path_frame {
    int count;
    struct leg {
        struct vec3 origin, direction;
        struct range reach; /* of the leg, from its origin along its direction */
        double along;       /* of its origin, from the beam */
    } legs[TRAIL_POINTS + 1];
};

/* For points up to `radius` from the beam. */
void trail_frame(const struct trail *trail, double radius, struct path_frame *frame);

/* x is along the path from the beam, and y is to the left of the path. */
struct vec3 path_frame_locate(const struct path_frame *frame, struct vec3 point);
