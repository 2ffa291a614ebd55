#include "proto/toolpath/interpreter.h"

#include "proto/toolpath/codes.h"
#include "proto/toolpath/roles.h"

enum { ALL_AXES = 7 };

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
        .frame = {54},
    };
}

struct vec3 interpreter_zero(const struct interpreter *interpreter)
{
    return vec3_add(interpreter->set_offset, interpreter->local_offset);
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

static unsigned axes_given(struct vec3 words)
{
    return (isnan(words.x) ? 0 : 1) | (isnan(words.y) ? 0 : 2) | (isnan(words.z) ? 0 : 4);
}

static struct vec3 filled_from(struct vec3 words, struct vec3 fallback)
{
    return (struct vec3){isnan(words.x) ? fallback.x : words.x,
                         isnan(words.y) ? fallback.y : words.y,
                         isnan(words.z) ? fallback.z : words.z};
}

static struct vec3 place_of(const struct interpreter *interpreter, struct vec3 words,
                            bool is_relative)
{
    struct vec3 here = interpreter->at;
    return filled_from(vec3_add(is_relative ? here : interpreter_zero(interpreter), words), here);
}

static void enter_frame(struct interpreter *interpreter, struct frame frame)
{
    if (frame.work_offset != interpreter->frame.work_offset ||
        frame.changes != interpreter->frame.changes)
        interpreter->lost_axes |= interpreter->placed_axes;
    interpreter->frame = frame;
}

/* Sets a mode, or leaves in `action` a code that takes the block's axis words for itself. */
static bool obey_code(struct interpreter *interpreter, const struct block *block,
                      const struct word *word, enum effect *action, struct error *err)
{
    const struct code *code = code_of(word);
    struct modes *modes = &interpreter->modes;
    struct frame frame = interpreter->frame;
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
        interpreter->set_offset = interpreter->local_offset = (struct vec3){0};
        return true;
    case EFFECT_WORK_OFFSET:
        frame.work_offset = word->value + (word->value == 54.1 ? 100 * block_value(block, "P") : 0);
        enter_frame(interpreter, frame);
        return true;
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
    if (*power_w <= 0 || interpreter->reading != READING_AS_WRITTEN)
        return true;
    struct frame now = interpreter->frame;
    struct frame first = interpreter->has_been_lit ? interpreter->lit_frame : now;
    interpreter->lit_frame = first;
    interpreter->has_been_lit = true;
    if (now.work_offset != first.work_offset || now.changes != first.changes)
        return refuse(err, "the laser is lit under a second work offset, and the program does not "
                           "say how far that is from the first");
    return !interpreter->lost_axes ||
           refuse(err,
                  "the laser is lit where %c is not known, after a move in the machine's own "
                  "coordinates or a change of offsets",
                  "XYZ"[__builtin_ctz(interpreter->lost_axes)]);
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
    struct vec3 centre =
        rotated(place_of(interpreter, offset, !modes->has_absolute_centres), modes->plane);
    double radius = length_mm(interpreter, block, ROLE_ARC, 'R');
    const struct word *turns = block_find(block, ROLE_ARC, "P");
    if (isnan(radius) && !axes_given(offset))
        return refuse(err, "the arc has neither a centre (I, J, K) nor a radius (R)");
    return (isnan(radius) || arc_centre(from, to, radius, clockwise, &centre, err)) &&
           arc_through(from, to, centre, clockwise, turns ? turns->value : 1, &step->arc, err);
}

static bool move(struct interpreter *interpreter, const struct block *block, struct vec3 words,
                 struct step *step, struct error *err)
{
    const struct modes *modes = &interpreter->modes;
    if (!axes_given(words) && !block_find(block, ROLE_ARC, "IJK"))
        return true;
    if (modes->motion == MOTION_NONE)
        return refuse(err, "a position comes before any G0, G1, G2 or G3");
    step->to = place_of(interpreter, words, modes->is_relative);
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
    bool sets_start = is_rapid && !interpreter->placed_axes;
    step->duration_s = sets_start || !(step->speed_mm_s > 0) ? 0 : path_mm / step->speed_mm_s;
    step->is_move = true;
    if (step->duration_s > 0 && !light(interpreter, !is_rapid, &step->power_w, err))
        return false;
    interpreter->placed_axes |= axes_given(words);
    interpreter->lost_axes &= modes->is_relative ? ALL_AXES : ~axes_given(words);
    return true;
}

static bool act(struct interpreter *interpreter, enum effect action, const struct block *block,
                struct step *step, struct error *err)
{
    struct vec3 words = vector_mm(interpreter, block, ROLE_AXIS, "XYZ");
    unsigned axes = axes_given(words);
    struct frame frame = interpreter->frame;
    switch (action) {
    case EFFECT_HOME:
        step->to = axes ? filled_from(vec3_scale(words, 0), step->from) : (struct vec3){0};
        return true;
    case EFFECT_LEAVE:
        interpreter->lost_axes |= axes || !block_has_code(block, 'G', 30) ? axes : ALL_AXES;
        return !axes ||
               light(interpreter, interpreter->modes.motion != MOTION_RAPID, &(double){0}, err);
    case EFFECT_SET_POSITION:
        interpreter->set_offset =
            filled_from(vec3_sub(vec3_sub(step->from, interpreter->local_offset), words),
                        interpreter->set_offset);
        interpreter->lost_axes &= interpreter->has_been_lit ? ALL_AXES : ~axes;
        return true;
    case EFFECT_LOCAL_OFFSET:
        interpreter->local_offset = filled_from(words, interpreter->local_offset);
        return true;
    case EFFECT_CHANGE_OFFSETS:
        /* With no words of its own, G10 is Marlin's retraction. */
        frame.changes += axes || !isnan(block_value(block, "L")) || !isnan(block_value(block, "H"));
        enter_frame(interpreter, frame);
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
    *step = (struct step){.dwell_s = NAN, .from = interpreter->at, .to = interpreter->at};
    if (interpreter->has_ended ||
        (block->is_optional && interpreter->reading == READING_BLOCK_DELETE))
        return true;
    struct context context = {is_arc(&interpreter->modes), interpreter->looks_iso};
    if (!roles_assign(block, interpreter->codes, context, err) ||
        !laser_obey(&interpreter->laser, interpreter->codes, block, err))
        return false;
    note_style(interpreter, block);

    enum effect action = EFFECT_MOTION;
    FOR_EACH_WORD (word, block)
        if (word_is(word, "GM") && !obey_code(interpreter, block, word, &action, err))
            return false;
    const struct word *feed = block_find(block, ROLE_FEED, NULL);
    const struct word *time = block_find(block, ROLE_DWELL, NULL);
    if (feed)
        interpreter->feed_mm_s = feed->value * interpreter->modes.unit_mm / 60;
    if ((time && !dwell(interpreter, time, step, err)) ||
        !act(interpreter, action, block, step, err))
        return false;
    interpreter->at = step->to;
    return true;
}
