#include "proto/toolpath/interpreter.h"

#include "proto/toolpath/codes.h"
#include "proto/toolpath/roles.h"

/* In place of an H number, for a length that G43.1 gives or adds to. */
enum { DYNAMIC_TOOL_LENGTH = -2 };

struct interpreter interpreter_of(const struct laser_codes *codes, enum reading reading)
{
    double unit_mm = codes->dialect->unit_mm;
    return (struct interpreter){
        .codes = codes,
        .reading = reading,
        .modes = {MOTION_NONE, .unit_mm = isnan(unit_mm) ? 1 : unit_mm},
        .laser = laser_at_start(codes),
        .feed_mm_s = NAN,
        .feed_share = 1,
        .position = position_at_start(),
        .tools = tools_at_start(),
    };
}

/* NAN if the block has no such word. */
static double length_mm(const struct interpreter *interpreter, const struct block *block,
                        enum role role, char letter)
{
    const struct word *word = block_find(block, role, (char[]){letter, 0});
    double unit_mm = interpreter->modes.unit_mm;
    if (word && word->decimals < 0 && interpreter->reading == READING_INCREMENTS)
        unit_mm *= unit_mm == 1 ? 1e-3 : 1e-4;
    return word ? word->value * unit_mm : NAN;
}

static struct vec3 vector_mm(const struct interpreter *interpreter, const struct block *block,
                             enum role role, const char letters[3])
{
    return (struct vec3){length_mm(interpreter, block, role, letters[0]),
                         length_mm(interpreter, block, role, letters[1]),
                         length_mm(interpreter, block, role, letters[2])};
}

static void restore_modes(struct interpreter *interpreter)
{
    const struct saved_modes *saved = &interpreter->saved;
    struct position *position = &interpreter->position;
    enum motion motion = interpreter->modes.motion;
    interpreter->modes = saved->modes;
    interpreter->modes.motion = motion;
    interpreter->feed_mm_s = saved->feed_mm_s;
    laser_restore_spindle(&interpreter->laser, interpreter->codes, &saved->laser);
    if (saved->frame.work_offset != position->frame.work_offset)
        position_select_work_offset(position, saved->frame.work_offset);
    /* LinuxCNC restores G43 with no H, so the length need not be the saved one. */
    if (saved->frame.tool_length != position->frame.tool_length)
        position_change_offsets(position);
}

/* M70 and M73 save the modes, M71 forgets them, and M72 restores them. */
static bool obey_saved_modes(struct interpreter *interpreter, const struct block *block,
                             const struct word *word, struct step *step, struct error *err)
{
    bool saves = word->value == 70 || word->value == 73;
    bool is_alone = block->count == 1 + word_is(block->words, "N");
    bool is_progress = word->value == 73 && !is_alone;
    if (is_progress || is_ignored(interpreter->codes, word) ||
        is_laser_code(interpreter->codes, word) || !(saves || interpreter->saved.is_valid))
        return true;
    step->restores_modes = word->value == 72;
    if (!is_alone || (step->restores_modes && interpreter->looks_iso))
        return refuse(err,
                      "M%g saves or restores modes on LinuxCNC, but %s; write the modes out or, if "
                      "the code is the machine's own, list it in ignore under [toolpath] in the "
                      "job file",
                      word->value,
                      is_alone ? "this looks like a program for another control"
                               : "is followed only on a line of its own");
    if (step->restores_modes)
        restore_modes(interpreter);
    else
        interpreter->saved =
            (struct saved_modes){saves, interpreter->modes, interpreter->laser,
                                 interpreter->feed_mm_s, interpreter->position.frame};
    return true;
}

/* With no H, the length is that of the tool in the spindle. */
static double tool_length_of(const struct interpreter *interpreter, const struct block *block)
{
    double number = block_value(block, "H");
    return isnan(number) ? interpreter->tools.loaded : number;
}

/* A Fanuc's H selects a length by itself while G43 holds, and a Siemens's D always does. */
static void obey_offset_words(struct position *position, const struct block *block)
{
    const struct word *length = block_find(block, ROLE_BEFORE_MOVE, "H");
    if (length && position->frame.tool_length != 0)
        position_select_tool_length(position, length->value);
    if (block_find(block, ROLE_BEFORE_MOVE, "D"))
        position->sure_axes = 0;
}

/* Sets a mode, or leaves in `action` a code that takes the block's axis words for itself. */
static bool obey_code(struct interpreter *interpreter, const struct block *block,
                      const struct word *word, enum effect *action, struct step *step,
                      struct error *err)
{
    const struct code *code = code_of(word);
    struct modes *modes = &interpreter->modes;
    struct position *position = &interpreter->position;
    interpreter->looks_reprap |= code->is_reprap;
    switch (code->effect) {
    case EFFECT_MOTION:
        modes->motion = (enum motion)word->value;
        return true;
    case EFFECT_PLANE:
        modes->plane = (int)code->value;
        return true;
    case EFFECT_UNIT:
        modes->unit_mm = code->value;
        return word->value < 70 || isnan(block_value(block, "Q")) ||
               refuse(err, "G%g with Q runs a lathe's cycle, which is not supported", word->value);
    case EFFECT_RELATIVE:
        modes->is_relative = code->value > 0;
        return true;
    case EFFECT_ABSOLUTE_CENTRES:
        modes->has_absolute_centres = code->value > 0;
        return true;
    case EFFECT_EXACT_STOP:
        modes->stops_exactly = code->value > 0;
        return true;
    case EFFECT_SPEED_OVERRIDE:
        if (!isnan(block_value(block, "S")))
            interpreter->feed_share = block_value(block, "S") / 100;
        return true;
    case EFFECT_END:
        interpreter->has_ended = true;
        return true;
    case EFFECT_CLEAR_POSITION:
        position_clear_offsets(position);
        return true;
    case EFFECT_WORK_OFFSET:
        position_select_work_offset(
            position,
            word->value + (word->value == 54.1 ? 100 * fmax(block_value(block, "P"), 0) : 0));
        return true;
    case EFFECT_TOOL_LENGTH:
        position_select_tool_length(position,
                                    code->value > 0 ? tool_length_of(interpreter, block) : 0);
        return true;
    case EFFECT_TOOL_CHANGE:
        if (!is_laser_code(interpreter->codes, word)) {
            tools_change(&interpreter->tools);
            position_park(position, ALL_AXES);
        }
        return true;
    case EFFECT_SAVED_MODES:
        return obey_saved_modes(interpreter, block, word, step, err);
    case EFFECT_HOME:
    case EFFECT_LEAVE:
    case EFFECT_SET_POSITION:
    case EFFECT_LOCAL_OFFSET:
    case EFFECT_CHANGE_OFFSETS:
        if (*action != EFFECT_MOTION)
            return refuse(err, "G%g is the second code that takes the line's axes", word->value);
        *action = code->effect;
        return true;
    default:
        return true;
    }
}

/* Of a move or dwell that takes time. */
static bool light(struct interpreter *interpreter, bool is_feed, double *power_w, struct error *err)
{
    const struct laser *laser = &interpreter->laser;
    *power_w = laser->is_on && (is_feed || !laser->needs_feed) ? laser->power_w : 0;
    if (interpreter->reading != READING_AS_WRITTEN)
        *power_w = fmax(*power_w, 0);
    if (isnan(*power_w))
        return refuse(err,
                      "the laser is on but no %s word has set its power; give power_word or "
                      "full_power_w under [toolpath] in the job file",
                      interpreter->codes->power_name);
    return *power_w <= 0 || interpreter->reading != READING_AS_WRITTEN ||
           position_light(&interpreter->position, err);
}

/* Fanuc's X counts milliseconds too, where it has no point. */
bool dwell_is_in_unit(const struct word *time)
{
    return word_is(time, "P") || (word_is(time, "XU") && time->decimals < 0 && time->value >= 100);
}

static bool dwell(struct interpreter *interpreter, const struct word *time, struct step *step,
                  struct error *err)
{
    double unit_s = interpreter->codes->dialect->dwell_unit_s;
    step->dwell_s = time->value * (dwell_is_in_unit(time) && !isnan(unit_s) ? unit_s : 1);
    if (step->dwell_s < 0)
        return refuse(err, "the dwell of %g s is negative", step->dwell_s);
    return step->dwell_s == 0 || light(interpreter, false, &step->dwell_power_w, err);
}

/* Rotates the axes so that a plane's own come first; `turns` of 3 less undoes it. */
static struct vec3 rotated(struct vec3 v, int turns)
{
    for (; turns > 0; turns--)
        v = (struct vec3){v.z, v.x, v.y};
    return v;
}

struct vec3 step_place(const struct step *step, const struct modes *modes, double share)
{
    return is_arc(modes) ? rotated(arc_point(&step->arc, share), 3 - modes->plane)
                         : vec3_between(step->from, step->to, share);
}

struct vec3 step_centre(const struct step *step, const struct modes *modes)
{
    return rotated(step->arc.centre, 3 - modes->plane);
}

static bool find_arc(const struct interpreter *interpreter, const struct block *block,
                     struct step *step, struct error *err)
{
    const struct modes *modes = &interpreter->modes;
    bool clockwise = modes->motion == MOTION_CLOCKWISE;
    struct vec3 from = rotated(step->from, modes->plane);
    struct vec3 to = rotated(step->to, modes->plane);
    struct vec3 offset = vector_mm(interpreter, block, ROLE_ARC, "IJK");
    struct vec3 centre = rotated(
        position_place(&interpreter->position, offset, !modes->has_absolute_centres), modes->plane);
    double radius = length_mm(interpreter, block, ROLE_ARC, 'R');
    const struct word *turns = block_find(block, ROLE_ARC, "P");
    if (isnan(radius) && !axes_given(offset))
        return refuse(err, "the arc has neither a centre (I, J, K) nor a radius (R)");
    return (isnan(radius) || arc_centre(from, to, radius, clockwise, &centre, err)) &&
           arc_through(from, to, centre, clockwise, turns ? turns->value : 1, &step->arc, err);
}

/* Those whose numbers at the start decide where a move passes. */
static unsigned axes_counted_from(const struct modes *modes, struct vec3 words)
{
    unsigned in_plane = is_arc(modes) ? ALL_AXES & ~(AXIS_Z >> modes->plane) : 0;
    return modes->is_relative ? 0 : axes_given(words) | in_plane;
}

static bool move(struct interpreter *interpreter, const struct block *block, struct vec3 words,
                 struct step *step, struct error *err)
{
    const struct modes *modes = &interpreter->modes;
    struct position *position = &interpreter->position;
    if (!axes_given(words) && !block_find(block, ROLE_ARC, "IJK"))
        return true;
    if (modes->motion == MOTION_NONE)
        return refuse(err, "a position comes before any G0, G1, G2 or G3");
    step->to = position_place(position, words, modes->is_relative);
    if (is_arc(modes) && !find_arc(interpreter, block, step, err))
        return false;

    bool is_rapid = modes->motion == MOTION_RAPID;
    double path_mm = is_arc(modes) ? step->arc.length : vec3_distance(step->from, step->to);
    double rapid_mm_s = interpreter->codes->dialect->rapid_mm_s;
    step->speed_mm_s = is_rapid && !isnan(rapid_mm_s)
                           ? rapid_mm_s
                           : interpreter->feed_mm_s * interpreter->feed_share;
    if (!is_rapid && path_mm > 0 && !(step->speed_mm_s > 0))
        return refuse(err, "the move has no speed; it needs an F above zero, here or earlier");
    bool sets_start = is_rapid && !position->placed_axes;
    step->duration_s = sets_start || !(step->speed_mm_s > 0) ? 0 : path_mm / step->speed_mm_s;
    step->is_move = true;
    unsigned counted_axes = axes_counted_from(modes, words);
    step->has_open_start = (counted_axes & ~position->sure_axes) != 0;
    /* From a place that is lost, a move may have a length although it seems to have none. */
    bool may_take_time = step->duration_s > 0 || (counted_axes & position->lost_axes);
    if (may_take_time && !light(interpreter, !is_rapid, &step->power_w, err))
        return false;
    position_arrive(position, axes_given(words), modes->is_relative);
    return true;
}

/* Of a move to a place that only the machine knows. */
static bool check_dark(struct interpreter *interpreter, bool is_feed, struct error *err)
{
    return !interpreter->position.lost_axes || light(interpreter, is_feed, &(double){0}, err);
}

/* G10 L20 numbers the present place anew, where its P is 0 or counts up to the offset in use. */
static bool renumbers_work_offset(const struct position *position, const struct block *block)
{
    double index = block_value(block, "P");
    return block_value(block, "L") == 20 && isnan(block_value(block, "R")) &&
           (index == 0 || (index <= 6 && 53 + index == position->frame.work_offset));
}

static void change_offsets(struct position *position, const struct block *block, struct vec3 words)
{
    if (!block_has_code(block, 'G', 10)) {
        position_select_tool_length(position, DYNAMIC_TOOL_LENGTH);
        position_change_offsets(position);
    } else if (renumbers_work_offset(position, block)) {
        position_renumber(position, &position->work_shift, words);
        if (block_value(block, "P") > 0 && !position->has_named_work_offset)
            position->sure_axes &= ~axes_given(words);
    } else if (axes_given(words) || !isnan(block_value(block, "L"))) {
        position_change_offsets(position); /* with neither, G10 is Marlin's retraction */
    }
}

static bool act(struct interpreter *interpreter, enum effect action, const struct block *block,
                struct step *step, struct error *err)
{
    struct position *position = &interpreter->position;
    struct vec3 words = vector_mm(interpreter, block, ROLE_AXIS, "XYZ");
    unsigned axes = axes_given(words);
    bool is_g53 = block_has_code(block, 'G', 53);
    switch (action) {
    case EFFECT_HOME:
        /* The dark way home is drawn to the origin, for want of the true place. */
        step->to = axes ? filled_from(vec3_scale(words, 0), step->from) : (struct vec3){0};
        position_park(position, axes ? axes : ALL_AXES);
        return check_dark(interpreter, false, err);
    case EFFECT_LEAVE:
        position_leave(position, axes || is_g53 ? axes : ALL_AXES);
        return check_dark(interpreter, is_g53 && interpreter->modes.motion != MOTION_RAPID, err);
    case EFFECT_SET_POSITION:
        position_renumber(position, &position->set_offset, words);
        return true;
    case EFFECT_LOCAL_OFFSET:
        position_set_local_offset(position, words);
        return true;
    case EFFECT_CHANGE_OFFSETS:
        change_offsets(position, block, words);
        return true;
    default:
        return move(interpreter, block, words, step, err);
    }
}

static void note_style(struct interpreter *interpreter, const struct block *block)
{
    FOR_EACH_WORD (word, block) {
        interpreter->looks_iso |= (word->role == ROLE_LABEL && word_is(word, "O")) ||
                                  (word->role == ROLE_AXIS && word->decimals == 0);
        interpreter->looks_reprap |= word->role == ROLE_WITH_MOVE && word_is(word, "E") &&
                                     block_find(block, ROLE_AXIS, NULL);
    }
}

bool interpreter_obey(struct interpreter *interpreter, struct block *block, struct step *step,
                      struct error *err)
{
    struct position *position = &interpreter->position;
    *step = (struct step){.dwell_s = NAN, .from = position->at, .to = position->at};
    if (interpreter->has_ended ||
        (block->is_optional && interpreter->reading == READING_BLOCK_DELETE))
        return true;
    struct context context = {is_arc(&interpreter->modes), interpreter->looks_iso};
    if (!roles_assign(block, interpreter->codes, context, err) ||
        !laser_obey(&interpreter->laser, interpreter->codes, block, err))
        return false;
    note_style(interpreter, block);
    tools_note(&interpreter->tools, block);
    obey_offset_words(position, block);

    enum effect action = EFFECT_MOTION;
    FOR_EACH_WORD (word, block)
        if (word_is(word, "GM") && !obey_code(interpreter, block, word, &action, step, err))
            return false;
    if (interpreter->reading == READING_AS_WRITTEN &&
        !tools_check(&interpreter->tools, &interpreter->laser, interpreter->codes, err))
        return false;
    const struct word *feed = block_find(block, ROLE_FEED, NULL);
    const struct word *time = block_find(block, ROLE_DWELL, NULL);
    if (feed)
        interpreter->feed_mm_s = feed->value * interpreter->modes.unit_mm / 60;
    if ((time && !dwell(interpreter, time, step, err)) ||
        !act(interpreter, action, block, step, err))
        return false;
    position->at = step->to;
    return true;
}
