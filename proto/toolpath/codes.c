#include "proto/toolpath/codes.h"

#include "base/memory.h"

// clang-format off
#define MODE(first, last, effect, value) {first, last, EFFECT_##effect, ROLE_BEFORE_MOVE, value}
#define ACTION(first, last, effect) {first, last, EFFECT_##effect, ROLE_WITH_MOVE}
#define REFUSED(first, last, words) {first, last, EFFECT_REFUSED, .meaning = (words)}
#define OUTPUT(first, last, letters) {first, last, EFFECT_NONE, ROLE_BEFORE_MOVE, 0, letters}
#define REPRAP(first, last, letters) \
    {first, last, EFFECT_NONE, ROLE_WITH_MOVE, 0, letters, .is_reprap = true}

static const struct code g_codes[] = {
    {0, 0, EFFECT_MOTION, ROLE_MOTION},
    {1, 1, EFFECT_MOTION, ROLE_MOTION},
    {2, 2, EFFECT_MOTION, ROLE_MOTION},
    {3, 3, EFFECT_MOTION, ROLE_MOTION},
    ACTION(4, 4, DWELL),
    REFUSED(7, 7, "makes X a diameter"),
    ACTION(9, 9, NONE),
    {10, 10, EFFECT_CHANGE_OFFSETS, ROLE_WITH_MOVE, 0, "S"},
    REFUSED(12, 13.1, "cuts a circle or turns to polar coordinates"),
    MODE(15, 15, NONE, 0),
    REFUSED(16, 16, "turns to polar coordinates"),
    MODE(17, 17, PLANE, 0),
    MODE(18, 18, PLANE, 1),
    MODE(19, 19, PLANE, 2),
    MODE(20, 20, UNIT, 25.4),
    MODE(21, 21, UNIT, 1),
    ACTION(28, 28, HOME),
    ACTION(30, 30, LEAVE),
    REFUSED(31, 38.5, "probes or cuts a thread"),
    MODE(40, 40, NONE, 0),
    REFUSED(41, 42.2, "offsets the path by a cutter's radius"),
    MODE(43, 43, TOOL_LENGTH, 1),
    ACTION(43.1, 43.2, CHANGE_OFFSETS),
    MODE(43.4, 43.5, TOOL_LENGTH, 1), /* with tool centre point control, for rotary axes */
    MODE(49, 49, TOOL_LENGTH, 0),
    {50, 50.1, EFFECT_NONE, ROLE_BEFORE_MOVE, 0, "S"},
    REFUSED(51, 51.1, "scales or mirrors the path"),
    ACTION(52, 52, LOCAL_OFFSET),
    ACTION(53, 53, LEAVE),
    MODE(54, 59.3, WORK_OFFSET, 0),
    MODE(60, 61.1, EXACT_STOP, 1),
    {64, 64, EFFECT_EXACT_STOP, ROLE_BEFORE_MOVE, 0, "PQ"},
    REFUSED(65, 66.1, "calls a subprogram"),
    REFUSED(68, 68.4, "turns the coordinates"),
    MODE(69, 69, NONE, 0),
    MODE(70, 70, UNIT, 25.4),
    MODE(71, 71, UNIT, 1),
    REFUSED(72, 79, "runs a canned cycle"),
    MODE(80, 80, NONE, 0),
    REFUSED(81, 89, "runs a canned cycle"),
    MODE(90, 90, RELATIVE, 0),
    MODE(90.1, 90.1, ABSOLUTE_CENTRES, 1),
    MODE(91, 91, RELATIVE, 1),
    MODE(91.1, 91.1, ABSOLUTE_CENTRES, 0),
    ACTION(92, 92, SET_POSITION),
    MODE(92.1, 92.1, CLEAR_POSITION, 0),
    REFUSED(92.2, 92.3, "suspends or restores an offset"),
    REFUSED(93, 93, "makes F an inverse time"),
    MODE(94, 94, NONE, 0),
    REFUSED(95, 95, "makes F a feed for each turn of the spindle"),
    MODE(97, 97, NONE, 0),
    MODE(700, 700, UNIT, 25.4),
    MODE(710, 710, UNIT, 1),
};

static const char all[] = "ABCDEFHIJKLOPQRSTUVWXYZ", no_axes[] = "ABCDEFHIJKLOPQRSTUVW";

static const struct code m_codes[] = {
    {0, 1, EFFECT_NONE, ROLE_AFTER_MOVE, 0, "P"},
    {2, 2, EFFECT_END, ROLE_AFTER_MOVE},
    OUTPUT(3, 4, NULL),
    ACTION(6, 6, TOOL_CHANGE),
    OUTPUT(7, 8, NULL),
    {18, 19, EFFECT_NONE, ROLE_WITH_MOVE, 0, "S"}, /* motors off; a spindle's angle */
    {30, 30, EFFECT_END, ROLE_AFTER_MOVE},
    REPRAP(42, 42, no_axes),      /* a pin */
    REFUSED(47, 47, "runs the program again"),
    {60, 60, EFFECT_NONE, ROLE_AFTER_MOVE},
    OUTPUT(62, 65, "P"),
    {66, 66, EFFECT_NONE, ROLE_WITH_MOVE, 0, "PELQ"},
    OUTPUT(67, 68, "EQ"),
    ACTION(70, 72, SAVED_MODES),
    {73, 73, EFFECT_SAVED_MODES, ROLE_WITH_MOVE, 0, "PQRS", .is_reprap = true}, /* or progress */
    REPRAP(82, 83, NULL),
    REPRAP(84, 86, "S"),          /* time-outs */
    REPRAP(92, 92, all),          /* steps for each mm */
    REFUSED(97, 99, "calls or ends a subprogram"),
    REPRAP(104, 109, no_axes),    /* heaters and fans */
    REPRAP(111, 113, no_axes),    /* the link to the host */
    REPRAP(140, 141, no_axes),    /* heaters */
    REPRAP(149, 155, no_axes),    /* lights and reports */
    REPRAP(190, 191, no_axes),    /* heaters */
    REFUSED(198, 198, "calls a subprogram"),
    REPRAP(200, 205, all),        /* limits on motion */
    REPRAP(207, 211, all),        /* retraction and end stops */
    {220, 220, EFFECT_SPEED_OVERRIDE, ROLE_WITH_MOVE, 0, "S", .is_reprap = true},
    REPRAP(221, 221, no_axes),    /* flow */
    REPRAP(226, 226, no_axes),    /* waits for a pin */
    REPRAP(280, 280, no_axes),    /* a servo */
    REPRAP(300, 304, no_axes),    /* a tone; heaters */
    REPRAP(350, 351, all),        /* microsteps */
    REPRAP(355, 355, no_axes),    /* a light */
    REPRAP(400, 400, NULL),
    REPRAP(420, 420, all),        /* levelling */
    REPRAP(500, 503, no_axes),    /* stored settings */
    REPRAP(566, 566, all),        /* jerk */
    REPRAP(569, 569, all),        /* drivers */
    REPRAP(572, 572, no_axes),    /* pressure advance */
    REPRAP(593, 593, all),        /* input shaping */
    REFUSED(810, 819, "runs a macro"),
    REPRAP(851, 851, all),        /* the probe's offset */
    REPRAP(900, 900, no_axes),    /* pressure advance */
    REPRAP(906, 907, all),        /* motor currents */
    REPRAP(913, 914, all),        /* drivers */
};
// clang-format on

const struct code *code_of(const struct word *word)
{
    static const struct code unknown = {.effect = EFFECT_UNKNOWN, .role = ROLE_WITH_MOVE};
    bool is_g = word_is(word, "G");
    const struct code *code = is_g ? g_codes : m_codes;
    for (const struct code *end = code + (is_g ? COUNT_OF(g_codes) : COUNT_OF(m_codes));
         code < end && code->first <= word->value; code++)
        if (word->value <= code->last)
            return code;
    return &unknown;
}
