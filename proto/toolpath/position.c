#include "proto/toolpath/position.h"

struct position position_at_start(void)
{
    return (struct position){.frame = {.work_offset = 54}};
}

unsigned axes_given(struct vec3 words)
{
    return (isnan(words.x) ? 0 : 1) | (isnan(words.y) ? 0 : 2) | (isnan(words.z) ? 0 : 4);
}

static unsigned axes_shifted(struct vec3 offset)
{
    return (offset.x == 0 ? 0 : 1) | (offset.y == 0 ? 0 : 2) | (offset.z == 0 ? 0 : 4);
}

struct vec3 filled_from(struct vec3 words, struct vec3 fallback)
{
    return (struct vec3){isnan(words.x) ? fallback.x : words.x,
                         isnan(words.y) ? fallback.y : words.y,
                         isnan(words.z) ? fallback.z : words.z};
}

struct vec3 position_zero(const struct position *position)
{
    return vec3_add(vec3_add(position->set_offset, position->local_offset), position->work_shift);
}

struct vec3 position_place(const struct position *position, struct vec3 words, bool is_relative)
{
    struct vec3 from = is_relative ? position->at : position_zero(position);
    return filled_from(vec3_add(from, words), position->at);
}

void position_arrive(struct position *position, unsigned axes, bool is_relative)
{
    position->placed_axes |= axes;
    if (is_relative)
        return;
    position->lost_axes &= ~axes;
    position->sure_axes |= axes;
}

void position_leave(struct position *position, unsigned axes)
{
    position->lost_axes |= axes;
    position->sure_axes &= ~axes;
}

void position_park(struct position *position, unsigned axes)
{
    position->lost_axes |= axes & (position->has_been_lit ? ALL_AXES : position->placed_axes);
    position->sure_axes &= ~axes;
}

void position_change_offsets(struct position *position)
{
    position->frame.changes++;
    position_park(position, ALL_AXES);
}

/* The path is drawn as if the control started in G54 and G49, but nothing is sure by that. */
void position_select_work_offset(struct position *position, double number)
{
    if (!position->has_named_work_offset)
        position->sure_axes = 0;
    position->has_named_work_offset = true;
    if (number == position->frame.work_offset)
        return;
    /* The shift stays behind with its work offset, which is then no longer the same frame. */
    position->frame.changes += axes_shifted(position->work_shift) != 0;
    position->work_shift = (struct vec3){0};
    position->frame.work_offset = number;
    position_park(position, ALL_AXES);
}

/* A tool may have offsets in X and Y too, though few have. */
void position_select_tool_length(struct position *position, double number)
{
    bool is_other = number != position->frame.tool_length;
    if (is_other || !position->has_named_tool_length)
        position->sure_axes = 0;
    if (is_other)
        position_park(position, AXIS_Z);
    position->has_named_tool_length = true;
    position->frame.tool_length = number;
}

void position_renumber(struct position *position, struct vec3 *offset, struct vec3 words)
{
    unsigned axes = axes_given(words);
    struct vec3 others = vec3_sub(position_zero(position), *offset);
    *offset = filled_from(vec3_sub(vec3_sub(position->at, others), words), *offset);
    /* A zero that is set at an unknown place is not known either. */
    position->frame.changes += (position->lost_axes & axes) != 0;
    position->lost_axes &= ~axes;
    position->sure_axes |= axes;
}

/* LinuxCNC's G52 replaces the offset of G92, which may be left from an earlier program. A Fanuc
 * adds the two. */
void position_set_local_offset(struct position *position, struct vec3 words)
{
    if (axes_given(words) & axes_shifted(position->set_offset))
        position_change_offsets(position);
    position->local_offset = filled_from(words, position->local_offset);
    position->sure_axes &= ~axes_given(words);
}

void position_clear_offsets(struct position *position)
{
    position->set_offset = position->local_offset = (struct vec3){0};
    position->sure_axes = 0;
}

bool position_light(struct position *position, struct error *err)
{
    struct frame now = position->frame;
    struct frame first = position->has_been_lit ? position->lit_frame : now;
    position->lit_frame = first;
    position->has_been_lit = true;
    bool has_other_work = now.work_offset != first.work_offset || now.changes != first.changes;
    if (has_other_work || now.tool_length != first.tool_length)
        return refuse(err,
                      "the laser is lit under a second %s offset, and the program does not say "
                      "how far that is from the first",
                      has_other_work ? "work" : "tool length");
    return !position->lost_axes ||
           refuse(err,
                  "the laser is lit where %c is not known, after homing, a move in the machine's "
                  "own coordinates, or a change of tool or offsets; move to a stated place first",
                  "XYZ"[__builtin_ctz(position->lost_axes)]);
}
