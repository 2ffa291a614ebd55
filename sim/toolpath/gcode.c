/* The G-code interpreter: modal state, and what each block does with it. */
#include <string.h>

#include "proto/base/memory.h"
#include "sim/toolpath/arc.h"
#include "sim/toolpath/laser_codes.h"
#include "sim/toolpath/readers.h"

/* A code times ten, so that G91.1 is a whole number. */
enum code {
    NO_CODE = -1,
    RAPID = 0,
    LINE = 10,
    CLOCKWISE = 20,
    ANTICLOCKWISE = 30,
    DWELL = 40,
    PLANE_XY = 170,
    PLANE_ZX = 180,
    PLANE_YZ = 190,
    INCHES = 200,
    MILLIMETRES = 210,
    HOME = 280,
    ABSOLUTE = 900,
    ABSOLUTE_CENTRES = 901,
    RELATIVE = 910,
    RELATIVE_CENTRES = 911,
    SET_POSITION = 920,
};

/* Defaults, cancellations and path blending: none changes where the beam goes. */
static const int harmless_codes[] = {90,  150, 400, 430, 490, 500, 540,
                                     610, 611, 640, 690, 800, 940, 970};

/* With the unit unset, a longer dwell is far more likely to be in milliseconds. */
static const double longest_plain_dwell_s = 3600;

struct machine {
    const struct dialect *dialect;
    struct laser laser;
    struct codes ignored;
    struct path *path;
    enum code motion, plane;
    bool relative, absolute_centres, has_moved, block_has_moved, has_ended;
    double unit_mm, feed_mm_s;
    struct vec3 origin; /* where G92 has put the program's zero */
};

bool gcode_recognises(const char *line)
{
    struct block block;
    struct error unused;
    return block_parse(line, "", &block, &unused) &&
           !(isnan(block_value(&block, "G")) && isnan(block_value(&block, "M")));
}

static bool is_ignored(const struct machine *machine, const struct word *word)
{
    for (int i = 0; i < machine->ignored.count; i++)
        for (int j = 0; j < machine->ignored.patterns[i].count; j++)
            if (word_matches(word, &machine->ignored.patterns[i].words[j]))
                return true;
    return false;
}

static bool refuse_word(const struct word *word, const char *why, struct error *err)
{
    return refuse(err,
                  "%s%g %s; if it does not move the beam, list it in ignore under [toolpath] "
                  "in the job file",
                  word->name, word->value, why);
}

/* Sets a mode, or leaves in `action` a code that acts on this block alone. */
static bool obey_g_word(struct machine *machine, const struct word *word, enum code *action,
                        struct error *err)
{
    int code = (int)lround(10 * clamp(word->value, -1, 1e6));
    switch (code) {
    case RAPID:
    case LINE:
    case CLOCKWISE:
    case ANTICLOCKWISE:
        machine->motion = code;
        return true;
    case DWELL:
    case HOME:
    case SET_POSITION:
        *action = code;
        return true;
    case PLANE_XY:
    case PLANE_ZX:
    case PLANE_YZ:
        machine->plane = code;
        return true;
    case INCHES:
    case MILLIMETRES:
        machine->unit_mm = code == INCHES ? 25.4 : 1;
        return true;
    case ABSOLUTE:
    case RELATIVE:
        machine->relative = code == RELATIVE;
        return true;
    case ABSOLUTE_CENTRES:
    case RELATIVE_CENTRES:
        machine->absolute_centres = code == ABSOLUTE_CENTRES;
        return true;
    default:
        for (int i = 0; i < COUNT_OF(harmless_codes); i++)
            if (code == harmless_codes[i])
                return true;
        return refuse_word(word, "is not supported", err);
    }
}

/* The words of an M code, such as a hopper's number or an acceleration limit, are its own. */
static bool is_for_an_m_code(const struct block *block)
{
    double code = block_value(block, "M");
    return code > 9 && isnan(block_value(block, "G"));
}

static bool obey_word(struct machine *machine, const struct block *block, const struct word *word,
                      enum code *action, struct error *err)
{
    if (word->name[1] || is_ignored(machine, word))
        return true;
    if (word->name[0] == 'G')
        return obey_g_word(machine, word, action, err);
    if (word->name[0] == 'M' && word->value >= 97 && word->value <= 99)
        return refuse_word(word, "calls a subprogram, which is not supported", err);
    if (word->name[0] == 'M')
        machine->has_ended |= word->value == 2 || word->value == 30;
    if (strchr("ABCUVW", word->name[0]) && word->value != 0 && !is_for_an_m_code(block) &&
        strcmp(word->name, machine->laser.power_name) != 0)
        return refuse_word(word, "moves a fourth or fifth axis, and the beam can only point down",
                           err);
    return true;
}

/* Three words as a vector in millimetres, with NAN for each one that is not there. */
static struct vec3 vector_of(const struct machine *machine, const struct block *block,
                             const char *x, const char *y, const char *z)
{
    struct vec3 words = {block_value(block, x), block_value(block, y), block_value(block, z)};
    return vec3_scale(words, machine->unit_mm);
}

static bool is_given(struct vec3 words)
{
    return !isnan(words.x) || !isnan(words.y) || !isnan(words.z);
}

static struct vec3 filled_from(struct vec3 words, struct vec3 fallback)
{
    return (struct vec3){isnan(words.x) ? fallback.x : words.x,
                         isnan(words.y) ? fallback.y : words.y,
                         isnan(words.z) ? fallback.z : words.z};
}

static struct vec3 place_of(const struct machine *machine, struct vec3 words, bool relative)
{
    struct vec3 here = path_end(machine->path).at;
    return filled_from(vec3_add(relative ? here : machine->origin, words), here);
}

static bool travel(struct machine *machine, struct vec3 to, double duration_s, struct error *err)
{
    double power_w = 0;
    return (duration_s == 0 || laser_power(&machine->laser, &power_w, err)) &&
           add_move(machine->path, to, duration_s, power_w, err);
}

static bool dwell(struct machine *machine, const struct block *block, struct error *err)
{
    double unit_s = machine->dialect->dwell_unit_s;
    double duration_s = block_value(block, "P");
    if (isnan(unit_s) && duration_s > longest_plain_dwell_s)
        return refuse(err,
                      "G4 P%g would be over an hour in seconds; give dwell_unit (s or ms) "
                      "under [toolpath] in the job file",
                      duration_s);
    duration_s *= isnan(unit_s) ? 1 : unit_s;
    static const char *const in_seconds[] = {"S", "X", "F"};
    for (int i = 0; i < COUNT_OF(in_seconds) && isnan(duration_s); i++)
        duration_s = block_value(block, in_seconds[i]);
    if (duration_s < 0)
        return refuse(err, "the dwell of %g s is negative", duration_s);
    return isnan(duration_s) || travel(machine, path_end(machine->path).at, duration_s, err);
}

/* Rotates the axes so that a plane's own come first; `turns` of 3 less undoes it. */
static struct vec3 rotated(struct vec3 v, int turns)
{
    for (; turns > 0; turns--)
        v = (struct vec3){v.z, v.x, v.y};
    return v;
}

static bool follow_arc(struct machine *machine, const struct block *block, struct vec3 target,
                       struct error *err)
{
    int turns = (machine->plane - PLANE_XY) / 10;
    bool clockwise = machine->motion == CLOCKWISE;
    struct vec3 from = rotated(path_end(machine->path).at, turns);
    struct vec3 to = rotated(target, turns);
    struct vec3 offset = vector_of(machine, block, "I", "J", "K");
    struct vec3 centre = rotated(place_of(machine, offset, !machine->absolute_centres), turns);
    double radius = block_value(block, "R") * machine->unit_mm;
    double circles = block_value(block, "P");
    if (isnan(radius) && !is_given(offset))
        return refuse(err, "the arc has neither a centre (I, J, K) nor a radius (R)");

    struct arc arc;
    bool ok = (isnan(radius) || arc_centre(from, to, radius, clockwise, &centre, err)) &&
              arc_through(from, to, centre, clockwise, isnan(circles) ? 1 : circles, &arc, err);
    for (int chord = 1; ok && chord <= arc.chords; chord++)
        ok = travel(machine, rotated(arc_point(&arc, chord), 3 - turns),
                    arc.length / arc.chords / machine->feed_mm_s, err);
    return ok;
}

static bool move(struct machine *machine, const struct block *block, struct error *err)
{
    struct vec3 words = vector_of(machine, block, "X", "Y", "Z");
    bool is_arc = machine->motion == CLOCKWISE || machine->motion == ANTICLOCKWISE;
    if (!is_given(words) && !(is_arc && is_given(vector_of(machine, block, "I", "J", "K"))))
        return true;
    if (machine->motion == NO_CODE)
        return refuse(err, "a position comes before any G0, G1, G2 or G3");

    struct vec3 to = place_of(machine, words, machine->relative);
    double distance_mm = vec3_distance(path_end(machine->path).at, to);
    bool is_first = !machine->has_moved;
    machine->has_moved = machine->block_has_moved = true;
    if (machine->motion == RAPID) {
        double rapid_mm_s = machine->dialect->rapid_mm_s;
        double speed_mm_s = isnan(rapid_mm_s) ? machine->feed_mm_s : rapid_mm_s;
        return travel(machine, to, is_first || !(speed_mm_s > 0) ? 0 : distance_mm / speed_mm_s,
                      err);
    }
    if (distance_mm == 0 && !is_arc)
        return true;
    if (!(machine->feed_mm_s > 0))
        return refuse(err, "the move has no speed; it needs an F above zero, here or earlier");
    return is_arc ? follow_arc(machine, block, to, err)
                  : travel(machine, to, distance_mm / machine->feed_mm_s, err);
}

/* The axis words beside an ignored G code are its own too, unless a motion code is also there. */
static bool has_a_move(const struct machine *machine, const struct block *block)
{
    bool has_ignored_code = false;
    for (const struct word *word = block->words; word < block->words + block->count; word++) {
        if (strcmp(word->name, "G") != 0)
            continue;
        if (word->value <= 3)
            return true;
        has_ignored_code |= is_ignored(machine, word);
    }
    return !has_ignored_code && !is_for_an_m_code(block);
}

static bool obey_block(struct machine *machine, const struct block *block, struct error *err)
{
    enum code action = has_a_move(machine, block) ? LINE : NO_CODE;
    for (int i = 0; i < block->count; i++)
        if (!obey_word(machine, block, &block->words[i], &action, err))
            return false;
    laser_obey(&machine->laser, block);

    struct vec3 here = path_end(machine->path).at;
    struct vec3 words = vector_of(machine, block, "X", "Y", "Z");
    double feed = block_value(block, "F");
    switch (action) {
    case DWELL:
        return dwell(machine, block, err);
    case HOME:
        return travel(machine,
                      is_given(words) ? filled_from(vec3_scale(words, 0), here) : (struct vec3){0},
                      0, err);
    case SET_POSITION:
        machine->origin = filled_from(vec3_sub(here, words), machine->origin);
        return true;
    case LINE:
        if (!isnan(feed))
            machine->feed_mm_s = feed * machine->unit_mm / 60;
        return move(machine, block, err);
    default:
        return true;
    }
}

static void tell(struct gcode_listener listener, const struct machine *machine, const char *text,
                 const struct block *block, struct vec3 from)
{
    if (listener.hear)
        listener.hear(listener.context,
                      &(struct gcode_step){text, block, &machine->laser, machine->block_has_moved,
                                           machine->relative, machine->motion / 10, from,
                                           machine->origin, machine->unit_mm,
                                           path_end(machine->path).t_s});
}

bool gcode_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                struct gcode_listener listener, struct error *err)
{
    struct machine machine = {
        .dialect = dialect,
        .path = path,
        .motion = NO_CODE,
        .plane = PLANE_XY,
        .unit_mm = isnan(dialect->unit_mm) ? 1 : dialect->unit_mm,
        .feed_mm_s = NAN,
    };
    if (!laser_init(&machine.laser, dialect, err) ||
        !codes_parse(dialect->ignore, "ignore", &machine.ignored, err))
        return false;

    enum read_result result = READ_ONE;
    while (result == READ_ONE && !machine.has_ended &&
           (result = lines_next(lines, err)) == READ_ONE) {
        struct block block;
        struct vec3 from = path_end(path).at;
        machine.block_has_moved = false;
        if (!block_parse(lines->text, machine.laser.power_name, &block, err) ||
            !obey_block(&machine, &block, err))
            result = lines_fault(lines, err);
        else
            tell(listener, &machine, lines->text, &block, from);
    }
    if (result != READ_FAILED && path_summarise(path).on_time_s == 0)
        return refuse(err,
                      "%s:%ld: the program ends without lighting the laser; if the machine does "
                      "not use M3 S<watts>, give on, off and power_word under [toolpath] in the "
                      "job file",
                      lines->name, lines->number);
    return result != READ_FAILED;
}
