/* The G-code interpreter: a control's modes, and what each block does under them. */
#pragma once

#include "proto/toolpath/arc.h"
#include "proto/toolpath/position.h"
#include "proto/toolpath/tools.h"

enum motion { MOTION_NONE = -1, MOTION_RAPID, MOTION_LINE, MOTION_CLOCKWISE, MOTION_ANTICLOCKWISE };

/* Switches on the control, which the program cannot see, change what it means. */
enum reading {
    READING_AS_WRITTEN,
    READING_BLOCK_DELETE, /* lines that start with a slash are skipped */
    READING_INCREMENTS,   /* a length with no point counts the least increment, as on a Fanuc */
    WAYS_OF_READING
};

struct modes {
    enum motion motion;
    int plane; /* 0 to 2, for G17 to G19 */
    bool is_relative, has_absolute_centres, stops_exactly;
    double unit_mm;
};

/* What one block does, in this order. Places are in millimetres, from the program's first zero. */
struct step {
    double dwell_s, dwell_power_w; /* the time is NAN if there is no dwell */
    bool is_move, restores_modes;
    bool has_open_start; /* a place part of the way along cannot be written down for certain */
    struct vec3 from, to;
    struct arc arc; /* if the motion is one, in its plane's order of axes */
    double duration_s, speed_mm_s, power_w;
};

struct interpreter {
    const struct laser_codes *codes;
    enum reading reading;
    struct modes modes;
    struct laser laser;
    double feed_mm_s, feed_share;
    struct position position;
    struct tools tools;
    struct saved_modes {
        bool is_valid;
        struct modes modes;
        struct laser laser;
        double feed_mm_s;
        struct frame frame;
    } saved;
    bool has_ended;

    bool looks_iso, looks_reprap;
};

/* The codes must outlive it. */
struct interpreter interpreter_of(const struct laser_codes *codes, enum reading reading);

/* Gives each word its role, unless the block is skipped. */
bool interpreter_obey(struct interpreter *interpreter, struct block *block, struct step *step,
                      struct error *err);

/* Whether a dwell's time is in the job's dwell_unit, and not in seconds on every control. */
bool dwell_is_in_unit(const struct word *time);

static inline bool is_arc(const struct modes *modes)
{
    return modes->motion >= MOTION_CLOCKWISE;
}

/* The place at a share of the latest step's move. */
struct vec3 step_place(const struct step *step, const struct modes *modes, double share);
struct vec3 step_centre(const struct step *step, const struct modes *modes);
