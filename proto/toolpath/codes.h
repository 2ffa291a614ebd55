/* What is known of each G and M code, on the controls that deposition machines have. */
#pragma once

#include "proto/toolpath/block.h"

enum effect {
    EFFECT_UNKNOWN,
    EFFECT_REFUSED, /* it moves the beam in a way that is not followed, whatever the job says */
    EFFECT_NONE,
    EFFECT_MOTION,
    EFFECT_DWELL,
    EFFECT_PLANE,
    EFFECT_UNIT,
    EFFECT_RELATIVE,
    EFFECT_ABSOLUTE_CENTRES,
    EFFECT_EXACT_STOP,
    EFFECT_SPEED_OVERRIDE,
    EFFECT_END,
    /* The axis words beside these five are no move. */
    EFFECT_HOME,
    EFFECT_LEAVE, /* to a place in the machine's own coordinates */
    EFFECT_SET_POSITION,
    EFFECT_LOCAL_OFFSET,
    EFFECT_CHANGE_OFFSETS, /* the control's own, which the program does not give */
    EFFECT_CLEAR_POSITION,
    EFFECT_WORK_OFFSET,
    EFFECT_TOOL_LENGTH,
    EFFECT_TOOL_CHANGE,
    EFFECT_SAVED_MODES, /* LinuxCNC's; other controls leave these codes to the machine's builder */
};

struct code {
    double first, last; /* the numbers that it covers */
    enum effect effect;
    enum role role;
    double value;        /* of the mode that it sets */
    const char *letters; /* of the words after it that are its own; may be NULL */
    const char *meaning; /* of one that is refused */
    bool is_reprap;      /* it is Marlin's or RepRap's, where a line holds one code */
};

/* Of a G or M word. Never NULL. */
const struct code *code_of(const struct word *word);
