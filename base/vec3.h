/* Points, directions and intervals. Lengths are millimetres and z is up. */
#pragma once

#include <math.h>
#include <stdbool.h>

struct vec3 {
    double x, y, z;
};

struct range {
    double low, high;
};

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static inline double clamp(double value, double low, double high)
{
    return lesser(greater(value, low), high);
}

static inline double square(double value)
{
    return value * value;
}

/* Holds nothing until range_include() widens it. */
#define EMPTY_RANGE ((struct range){INFINITY, -INFINITY})

static inline void range_include(struct range *range, double value)
{
    range->low = lesser(range->low, value);
    range->high = greater(range->high, value);
}

static inline bool range_holds(struct range range, double value)
{
    return value >= range.low && value <= range.high;
}

static inline struct vec3 vec3_add(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vec3 vec3_sub(struct vec3 a, struct vec3 b)
{
    return (struct vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vec3 vec3_scale(struct vec3 a, double factor)
{
    return (struct vec3){a.x * factor, a.y * factor, a.z * factor};
}

static inline struct vec3 vec3_between(struct vec3 from, struct vec3 to, double share)
{
    return vec3_add(from, vec3_scale(vec3_sub(to, from), share));
}

static inline double vec3_distance(struct vec3 a, struct vec3 b)
{
    return sqrt(square(a.x - b.x) + square(a.y - b.y) + square(a.z - b.z));
}

/* These three see the plan view: z plays no part. */

static inline double plan_dot(struct vec3 a, struct vec3 b)
{
    return a.x * b.x + a.y * b.y;
}

/* Positive when b points to the left of a. */
static inline double plan_cross(struct vec3 a, struct vec3 b)
{
    return a.x * b.y - a.y * b.x;
}

static inline double plan_length(struct vec3 a)
{
    return sqrt(plan_dot(a, a));
}

/* From a segment's nearest place. */
static inline struct vec3 offset_from_segment(struct vec3 point, struct vec3 from, struct vec3 to)
{
    struct vec3 offset = vec3_sub(point, from);
    struct vec3 segment = vec3_sub(to, from);
    double length_squared = plan_dot(segment, segment);
    double along = length_squared > 0 ? clamp(plan_dot(offset, segment) / length_squared, 0, 1) : 0;
    return vec3_sub(offset, vec3_scale(segment, along));
}
