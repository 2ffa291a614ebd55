/* Where the beam is about to go, as far as the laser stays lit. */
#pragma once

#include "proto/path.h"

enum { COURSE_TICKS = 300 };

struct course {
    int ticks;                        /* until the laser goes off, or all that there is room for */
    struct vec3 at[COURSE_TICKS + 1]; /* at each tick, from now */
    double speed_mm_s[COURSE_TICKS + 1];
};

void course_holding_heading(struct course *course, struct vec3 from, struct vec3 heading,
                            double speed_mm_s);
void course_along_path(struct course *course, struct path_cursor from);

/* Moves the cursor to where the machine is, looking forward first. False if it is off the path. */
bool course_locate(struct path_cursor *cursor, struct vec3 at, struct vec3 heading);
