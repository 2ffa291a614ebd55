/* Where the beam is, where the program's numbers count from, and how much of that is known. */
#pragma once

#include "base/error.h"
#include "proto/path.h"

/* A set of axes has a bit for each. */
enum { AXIS_Z = 4, ALL_AXES = 7 };

/* The control keeps its own offsets, so what lies between two frames is not known. */
struct frame {
    double work_offset, tool_length; /* the numbers that select them */
    int changes;
};

/* In millimetres, from the program's first zero. Axis words are NAN where they are not given. */
struct position {
    struct vec3 at;
    struct vec3 set_offset, local_offset, work_shift; /* of G92, G52 and G10 L20 */
    struct frame frame, lit_frame;
    bool has_named_work_offset, has_named_tool_length, has_been_lit;

    unsigned placed_axes; /* the others are taken to be at the origin */
    unsigned lost_axes;   /* they have left the part's coordinates, so the path cannot be drawn */
    unsigned sure_axes;   /* every control has the same number for them, wherever it started */
};

struct position position_at_start(void);

unsigned axes_given(struct vec3 words);
struct vec3 filled_from(struct vec3 words, struct vec3 fallback);

/* Where the program's coordinates now count from. */
struct vec3 position_zero(const struct position *position);

struct vec3 position_place(const struct position *position, struct vec3 words, bool is_relative);

/* After a move that named these axes. */
void position_arrive(struct position *position, unsigned axes, bool is_relative);

/* The axes go to a place that only the machine knows. */
void position_leave(struct position *position, unsigned axes);

/* The same, but an axis that has not been placed is still taken to start at the origin. */
void position_park(struct position *position, unsigned axes);

void position_select_work_offset(struct position *position, double number);
void position_select_tool_length(struct position *position, double number);

/* By an amount that the program does not give. */
void position_change_offsets(struct position *position);

/* Changes one of the position's own offsets, so that the present place has these numbers. */
void position_renumber(struct position *position, struct vec3 *offset, struct vec3 words);

void position_set_local_offset(struct position *position, struct vec3 words);
void position_clear_offsets(struct position *position);

/* Refuses unless the place is known in relation to all that has been lit. */
bool position_light(struct position *position, struct error *err);
