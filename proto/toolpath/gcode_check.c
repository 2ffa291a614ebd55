#include "proto/toolpath/gcode_check.h"

#include "proto/toolpath/interpreter.h"
#include "proto/toolpath/program.h"
#include "proto/toolpath/readers.h"

/* What rounding a cut to 0.0001 inch can explain. A move's own end is never rounded. */
static const double cut_slack_mm = 0.005, end_slack_mm = 2e-4;

static const char result_name[] = "the planned program";

/* A program as what a control does with it, one thing at a time. */
struct walk {
    struct program program;
    struct interpreter interpreter;
    struct block block;
    struct step step;
    int next; /* of the block's places for an act: its words, its dwell, its move, its words again
               */
    bool has_failed;
};

struct act {
    enum { ACT_END, ACT_WORD, ACT_DWELL, ACT_MOVE } kind;
    const struct word *word;
};

static bool read_block(struct walk *walk, struct error *err)
{
    enum read_result result =
        walk->interpreter.has_ended ? READ_END : program_next(&walk->program, &walk->block, err);
    if (result == READ_ONE && !interpreter_obey(&walk->interpreter, &walk->block, &walk->step, err))
        result = program_fault(&walk->program, err);
    walk->has_failed = result == READ_FAILED;
    walk->next = 0;
    return result == READ_ONE;
}

static bool acts_first(const struct word *word, const struct step *step)
{
    bool is_of_move =
        word->role == ROLE_MOTION || word->role == ROLE_AXIS || word->role == ROLE_ARC;
    return is_of_move ? !step->is_move
                      : word->role != ROLE_NONE && word->role != ROLE_AFTER_MOVE &&
                            word->role != ROLE_POWER && word->role != ROLE_POWER_CODE;
}

static struct act next_act(struct walk *walk, struct error *err)
{
    for (;;) {
        const struct block *block = &walk->block;
        int place = walk->next++;
        int again = place - block->count - 2;
        if (place < block->count && acts_first(&block->words[place], &walk->step))
            return (struct act){ACT_WORD, &block->words[place]};
        if (again == -2 && walk->step.dwell_s > 0)
            return (struct act){ACT_DWELL};
        if (again == -1 && walk->step.is_move)
            return (struct act){ACT_MOVE};
        if (again >= 0 && again < block->count && block->words[again].role == ROLE_AFTER_MOVE)
            return (struct act){ACT_WORD, &block->words[again]};
        if (again >= block->count && !read_block(walk, err))
            return (struct act){ACT_END};
    }
}

struct comparison {
    struct walk source, result;
    double pilot_w;
    struct range planned_w;
};

static bool powers_agree(const struct comparison *comparison, double source_w, double result_w)
{
    return source_w == result_w ||
           (source_w > comparison->pilot_w && range_holds(comparison->planned_w, result_w));
}

static double length_of(const struct walk *walk)
{
    const struct step *step = &walk->step;
    return is_arc(&walk->interpreter.modes) ? step->arc.length
                                            : vec3_distance(step->from, step->to);
}

/* How much of the source's move the result's makes, by the measure that rounding cannot add up in.
 */
static double share_made(const struct walk *source, const struct walk *result)
{
    const struct step *whole = &source->step;
    const struct step *piece = &result->step;
    if (is_arc(&source->interpreter.modes)) {
        struct vec3 from = vec3_sub(piece->arc.from, whole->arc.centre);
        struct vec3 to = vec3_sub(piece->arc.to, whole->arc.centre);
        double angle = atan2(plan_cross(from, to), plan_dot(from, to));
        return (angle + 2 * M_PI * round((piece->arc.sweep - angle) / (2 * M_PI))) /
               whole->arc.sweep;
    }
    return (vec3_distance(whole->from, piece->to) - vec3_distance(whole->from, piece->from)) /
           length_of(source);
}

/* Follows the result's pieces to the end of the source's move. Returns what differs, or NULL. */
static const char *compare_move(struct comparison *comparison, struct error *err)
{
    struct walk *source = &comparison->source;
    struct walk *result = &comparison->result;
    const struct step *whole = &source->step;
    const struct step *piece = &result->step;
    const struct modes *modes = &source->interpreter.modes;
    for (double done = 0;;) {
        if (result->interpreter.modes.motion != modes->motion ||
            (piece->speed_mm_s != whole->speed_mm_s && !isnan(whole->speed_mm_s)))
            return "a move's kind or speed";
        if (!powers_agree(comparison, whole->power_w, piece->power_w))
            return "where the laser is lit, or how strongly";
        double share = length_of(source) > 0 ? share_made(source, result) : 1;
        if (!(share > 0) ||
            vec3_distance(step_place(piece, &result->interpreter.modes, 0.5),
                          step_place(whole, modes, done + share / 2)) > cut_slack_mm)
            return "the path";
        done += share;
        if (done > 1 - 1e-4 && vec3_distance(piece->to, whole->to) < end_slack_mm)
            return NULL;
        if (whole->has_open_start)
            return "a move whose start is not known";
        if (done > 1 || vec3_distance(piece->to, step_place(whole, modes, done)) > cut_slack_mm)
            return "the path";
        if (next_act(result, err).kind != ACT_MOVE)
            return "where a code acts";
    }
}

static const char *compare_walks(struct comparison *comparison, struct error *err)
{
    const struct step *source = &comparison->source.step;
    const struct step *result = &comparison->result.step;
    const char *difference = NULL;
    while (!difference) {
        struct act wanted = next_act(&comparison->source, err);
        if (comparison->source.has_failed)
            return NULL; /* a control stops here too */
        struct act made = next_act(&comparison->result, err);
        if (made.kind != wanted.kind || comparison->result.has_failed ||
            (made.kind == ACT_WORD && !word_matches(made.word, wanted.word)))
            return "a code, or where it acts";
        if (made.kind == ACT_END)
            return NULL;
        if (made.kind == ACT_DWELL &&
            (source->dwell_s != result->dwell_s ||
             !powers_agree(comparison, source->dwell_power_w, result->dwell_power_w)))
            return "a dwell";
        if (made.kind == ACT_MOVE)
            difference = compare_move(comparison, err);
    }
    return difference;
}

static struct range planned_powers(const struct edit *edit)
{
    struct range power_w = EMPTY_RANGE;
    for (size_t i = 0; i < edit->wanted->count; i++)
        if (edit->wanted->points[i].power_w > edit->pilot_w)
            range_include(&power_w, edit->wanted->points[i].power_w);
    return (struct range){0.999 * power_w.low, 1.001 * power_w.high};
}

static struct walk walk_of(struct lines *lines, const struct laser_codes *codes, enum reading way)
{
    return (struct walk){{lines, codes->power_name}, interpreter_of(codes, way)};
}

bool gcode_check_edit(const struct edit *edit, const struct laser_codes *codes, char *result,
                      struct error *err)
{
    bool ok = true;
    for (enum reading way = READING_AS_WRITTEN; ok && way <= READING_BLOCK_DELETE; way++) {
        struct lines lines;
        lines_open_text(&lines, result_name, result);
        lines_rewind(edit->program, true);
        struct comparison comparison = {walk_of(edit->program, codes, way),
                                        walk_of(&lines, codes, way), edit->pilot_w,
                                        planned_powers(edit)};
        const char *difference = compare_walks(&comparison, err);
        ok = !difference ||
             refuse(err, "%s:%ld: nothing was written, because the plan would change %s%s",
                    edit->program->name, comparison.source.program.line, difference,
                    way == READING_BLOCK_DELETE ? " under block delete" : "");
        program_release(&comparison.source.program);
        program_release(&comparison.result.program);
        lines_close(&lines);
    }
    return ok;
}

static bool waypoints_agree(const struct waypoint *wanted, const struct waypoint *made)
{
    double wanted_s = wanted->power_w > 0 ? wanted[1].t_s - wanted->t_s : 0;
    double made_s = made->power_w > 0 ? made[1].t_s - made->t_s : 0;
    return vec3_distance(wanted->at, made->at) < end_slack_mm &&
           fabs(made->power_w - wanted->power_w) <= 1e-3 * wanted->power_w &&
           fabs(made_s - wanted_s) < 1e-3 * wanted_s + 1e-4;
}

bool gcode_check_path(const struct path *path, const struct dialect *dialect, char *result,
                      struct error *err)
{
    struct lines lines;
    struct path made = {0};
    struct dialect written = *dialect;
    written.dwell_unit_s = fmin(dialect->dwell_unit_s, 1);
    lines_open_text(&lines, result_name, result);
    bool ok = gcode_read(&lines, &written, &made, err);
    for (size_t i = 0; ok && i < path->count; i++)
        ok = (made.count == path->count && waypoints_agree(&path->points[i], &made.points[i])) ||
             refuse(err,
                    "nothing was written, because the job's [toolpath] would read the plan as "
                    "another path from %g s on",
                    path->points[i].t_s);
    path_release(&made);
    lines_close(&lines);
    return ok;
}
