#include "proto/toolpath/gcode_editor.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "proto/toolpath/cutting.h"
#include "proto/toolpath/gcode_check.h"
#include "proto/toolpath/program.h"

static const double shortest_s = 1e-6;

/* How far ahead a power is averaged that must then hold by itself. */
static const double longest_mean_s = 10;

/* A mean that is within this share of the planned power does as well. */
static const double followed_share = 0.02;

struct editor {
    struct edit *edit;
    struct laser_codes codes;
    struct style style;
    double step_w;
    FILE *file, *line; /* the latter gathers the next line of the former */
    char *line_text;
    size_t line_size;

    struct interpreter readers[WAYS_OF_READING];
    struct step steps[WAYS_OF_READING];
    bool has_failed[WAYS_OF_READING]; /* so that a control which read it thus would have stopped */
    bool dry_run_needs_low_power;
    struct block block;

    struct path_cursor cursor, next_lit;
    double written_w;
    struct block power_code; /* as the program last wrote it */
};

static bool next_stroke(struct path_cursor *cursor, double until_s, struct stroke *stroke)
{
    return cursor->t_s < until_s - shortest_s && path_next_stroke(cursor, until_s, stroke);
}

struct stretch {
    struct range power_w;
    double mean_w;
};

/* Up to a time, or to where the laser goes off. */
static struct stretch stretch_until(const struct editor *editor, struct path_cursor cursor,
                                    double until_s)
{
    struct range power_w = EMPTY_RANGE;
    double energy_j = 0;
    double lit_s = 0;
    for (struct stroke stroke;
         next_stroke(&cursor, until_s, &stroke) && stroke.power_w > editor->edit->pilot_w;) {
        range_include(&power_w, stroke.power_w);
        energy_j += stroke.power_w * stroke.duration_s;
        lit_s += stroke.duration_s;
    }
    double mean_w = editor->step_w * round(energy_j / lit_s / editor->step_w);
    return (struct stretch){power_w, lit_s > 0 ? clamp(mean_w, power_w.low, power_w.high) : NAN};
}

/* A program may leave the laser on in a dry run, and keep it dark by skipping its power. Then no
 * power may be added where block delete would not skip it. */
static bool may_add_power(const struct editor *editor)
{
    return editor->block.is_optional || editor->codes.power_code.count > 0 ||
           !editor->dry_run_needs_low_power ||
           editor->readers[READING_BLOCK_DELETE].laser.power_w > editor->edit->pilot_w;
}

/* For a power word that stands ahead of the moves that it is for. NAN if those keep their own. */
static double coming_power_w(struct editor *editor)
{
    struct path_cursor *lit = &editor->next_lit;
    *lit = lit->t_s < editor->cursor.t_s ? editor->cursor : *lit;
    struct stroke stroke;
    for (struct path_cursor ahead = *lit;
         next_stroke(&ahead, path_end(ahead.path).t_s, &stroke) && stroke.power_w == 0;)
        *lit = ahead;
    bool must_hold = editor->dry_run_needs_low_power && editor->block.is_optional;
    return stretch_until(editor, *lit, lit->t_s + (must_hold ? longest_mean_s : 3 * shortest_s))
        .mean_w;
}

static void put_text(struct editor *editor, int start, int end)
{
    fwrite(editor->block.text + start, 1, (size_t)(end - start), editor->line);
}

/* A checksum is the exclusive or of the bytes before it. */
static void end_line(struct editor *editor, bool has_checksum, const char *rest)
{
    int length = (int)ftell(editor->line);
    fflush(editor->line);
    fwrite(editor->line_text, 1, (size_t)length, editor->file);
    unsigned char checksum = 0;
    for (int i = 0; i < length; i++)
        checksum ^= (unsigned char)editor->line_text[i];
    if (has_checksum)
        fprintf(editor->file, "*%d", checksum);
    fputs(rest, editor->file);
    fputs(editor->edit->program->has_returns ? "\r\n" : "\n", editor->file);
    rewind(editor->line);
}

/* Words come with the gap before them, which the first on a line does not need. */
static void end_new_line(struct editor *editor, bool is_optional)
{
    int length = (int)ftell(editor->line);
    fflush(editor->line);
    char *words = allocate_text("%.*s", length, editor->line_text);
    rewind(editor->line);
    fprintf(editor->line, "%s%s", is_optional ? "/" : "", text_trim(words));
    free(words);
    end_line(editor, false, "");
}

static double as_power_word(const struct editor *editor, double power_w)
{
    return round_to_decimals(power_w / dialect_watts(editor->codes.dialect, 1), 6);
}

/* On a line of its own, in a dialect that has a code for it. */
static void put_coded_power(struct editor *editor, double power_w)
{
    const struct block *code = &editor->power_code;
    if (editor->codes.power_code.count == 0 || isnan(power_w) || power_w == editor->written_w)
        return;
    FOR_EACH_WORD (word, code)
        style_put_word(editor->line, &editor->style, word->name,
                       word->role == ROLE_POWER ? as_power_word(editor, power_w) : word->value);
    end_new_line(editor, code->is_optional || editor->block.is_optional);
    editor->written_w = power_w;
}

static void put_power_word(struct editor *editor, double power_w)
{
    if (isnan(power_w) || power_w == editor->written_w)
        return;
    style_put_word(editor->line, &editor->style, editor->codes.power_name,
                   as_power_word(editor, power_w));
    editor->written_w = power_w;
}

static void put_word_again(struct editor *editor, const struct word *word)
{
    fputs(editor->style.is_packed ? "" : " ", editor->line);
    put_text(editor, word->start, word->end);
}

/* The word after which a power goes: the move's last, or a feed that comes next. */
static const struct word *end_of_move(const struct block *block)
{
    const struct word *last = NULL;
    FOR_EACH_WORD (word, block)
        if (word->role == ROLE_AXIS || word->role == ROLE_ARC ||
            (word->role == ROLE_FEED && last == word - 1))
            last = word;
    return last;
}

/* The program's own line, with another power unless that is NAN. With a cutter, it goes only to the
 * end of the first piece. */
static void put_own_line(struct editor *editor, double power_w, struct cutter *cutter, double share)
{
    const struct block *block = &editor->block;
    const struct word *power = block_find(block, ROLE_POWER, NULL);
    const struct word *last = end_of_move(block);
    if (!power)
        put_coded_power(editor, power_w);
    int copied = 0;
    FOR_EACH_WORD (word, block) {
        bool is_place = word->role == ROLE_AXIS || word->role == ROLE_ARC;
        if (cutter && (is_place || word->role == ROLE_AFTER_MOVE)) {
            int gap = word->start;
            while (gap > copied && strchr(" \t", block->text[gap - 1]))
                gap--;
            put_text(editor, copied, gap);
            copied = word->end;
            if (is_place && !cutter->has_begun)
                cutter_put_piece(cutter, share, editor->line);
        } else if (word == power && !isnan(power_w)) {
            put_text(editor, copied, word->number_start);
            style_put_number(editor->line, as_power_word(editor, power_w));
            copied = word->end;
            editor->written_w = power_w;
        }
        if (word == last && !power) {
            put_text(editor, copied, word->end);
            copied = word->end;
            put_power_word(editor, power_w);
        }
    }
    int end = block->checksum_at;
    put_text(editor, copied, end ? end : copied);
    const char *rest = block->text + (end ? end + 1 : copied);
    end_line(editor, end > 0, rest + (end ? strspn(rest, "0123456789") : 0));
}

static void put_later_piece(struct editor *editor, double power_w, struct cutter *cutter,
                            double share)
{
    const struct block *block = &editor->block;
    const struct word *motion = block_find(block, ROLE_MOTION, NULL);
    put_coded_power(editor, power_w);
    if (motion)
        put_word_again(editor, motion);
    cutter_put_piece(cutter, share, editor->line);
    put_power_word(editor, power_w);
    FOR_EACH_WORD (word, block)
        if (share == 1 && word->role == ROLE_AFTER_MOVE)
            put_word_again(editor, word);
    end_new_line(editor, block->is_optional);
}

/* Counts the time for which the power in force is not the wanted one. */
static void pass_until(struct editor *editor, double until_s)
{
    for (struct stroke stroke; next_stroke(&editor->cursor, until_s, &stroke);)
        if (stroke.power_w > editor->edit->pilot_w &&
            fabs(editor->written_w / stroke.power_w - 1) > followed_share)
            editor->edit->unfollowed_s += stroke.duration_s;
    path_skip_to(&editor->cursor, until_s);
}

static double next_change_s(struct path_cursor cursor, double until_s)
{
    double power_w = NAN;
    double t_s = cursor.t_s;
    for (struct stroke stroke; next_stroke(&cursor, until_s, &stroke); t_s = cursor.t_s) {
        if (!isnan(power_w) && stroke.power_w != power_w)
            return t_s;
        power_w = stroke.power_w;
    }
    return until_s;
}

/* The share of the move at which the piece from the cursor ends. */
static double end_of_piece(const struct editor *editor, const struct written_move *move,
                           double start_s)
{
    double duration_s = move->step->duration_s;
    struct range length = piece_shares(move);
    double from = (editor->cursor.t_s - start_s) / duration_s;
    double to = (next_change_s(editor->cursor, start_s + duration_s) - start_s) / duration_s;
    to = greater(lesser(to, from + length.high), from + length.low);
    return to > 1 - length.low ? 1 : to;
}

static void put_pieces(struct editor *editor, const struct written_move *move)
{
    struct cutter cutter = {move, &editor->style};
    double start_s = editor->cursor.t_s;
    for (bool is_last = false; !is_last;) {
        double share = end_of_piece(editor, move, start_s);
        double until_s = start_s + share * move->step->duration_s;
        double power_w = stretch_until(editor, editor->cursor, until_s).mean_w;
        (cutter.has_begun ? put_later_piece : put_own_line)(editor, power_w, &cutter, share);
        pass_until(editor, until_s);
        is_last = share == 1;
    }
}

static bool is_cut(const struct editor *editor, const struct written_move *move)
{
    if (!may_cut(move, &editor->block) || end_of_piece(editor, move, editor->cursor.t_s) == 1)
        return false;
    for (int way = READING_AS_WRITTEN + 1; way < WAYS_OF_READING; way++) {
        struct written_move other =
            written_move_of(&editor->readers[way], &editor->steps[way], &editor->block);
        bool is_skipped = way == READING_BLOCK_DELETE && editor->block.is_optional;
        if (!editor->has_failed[way] && !is_skipped && !moves_agree(move, &other))
            return false;
    }
    return true;
}

static void note_power_word(struct editor *editor)
{
    const struct block *block = &editor->block;
    editor->written_w = editor->readers[READING_AS_WRITTEN].laser.power_w;
    editor->power_code.is_optional = block->is_optional;
    editor->power_code.count = 0;
    FOR_EACH_WORD (word, block)
        if (word->role == ROLE_POWER || word->role == ROLE_POWER_CODE)
            editor->power_code.words[editor->power_code.count++] = *word;
}

static void edit_block(struct editor *editor)
{
    const struct interpreter *reader = &editor->readers[READING_AS_WRITTEN];
    const struct step *step = &editor->steps[READING_AS_WRITTEN];
    const struct block *block = &editor->block;
    bool has_power = block_find(block, ROLE_POWER, NULL);
    if (has_power)
        note_power_word(editor);
    if (step->restores_modes)
        editor->written_w = NAN;
    double until_s = editor->cursor.t_s + fmax(step->dwell_s, 0) + step->duration_s;
    struct stretch stretch = stretch_until(editor, editor->cursor, until_s);
    /* A dwell's line has no place for a power: S there is Marlin's seconds. */
    bool takes_power = has_power || editor->codes.power_code.count > 0 || step->is_move;
    double power_w = takes_power && may_add_power(editor) ? stretch.mean_w : NAN;

    struct written_move move = written_move_of(reader, step, block);
    if (!isnan(power_w) && step->is_move && stretch.power_w.high > stretch.power_w.low &&
        is_cut(editor, &move)) {
        put_pieces(editor, &move);
        return;
    }
    if (isnan(power_w) && has_power && reader->laser.power_w > editor->edit->pilot_w)
        power_w = coming_power_w(editor);
    put_own_line(editor, power_w, NULL, 1);
    pass_until(editor, until_s);
}

static void start_reading(struct editor *editor, struct program *program)
{
    lines_rewind(editor->edit->program, true);
    *program = (struct program){editor->edit->program, editor->codes.power_name};
    for (int way = 0; way < WAYS_OF_READING; way++) {
        editor->readers[way] = interpreter_of(&editor->codes, way);
        editor->has_failed[way] = way == READING_INCREMENTS && !editor->style.ends_on_point;
    }
}

/* The words are left with the roles that they have as written. */
static enum read_result read_block(struct editor *editor, struct program *program,
                                   struct error *err)
{
    enum read_result result = editor->readers[READING_AS_WRITTEN].has_ended
                                  ? READ_END
                                  : program_next(program, &editor->block, err);
    for (int way = WAYS_OF_READING - 1; result == READ_ONE && way >= 0; way--)
        editor->has_failed[way] =
            editor->has_failed[way] ||
            !interpreter_obey(&editor->readers[way], &editor->block, &editor->steps[way], err);
    return editor->has_failed[READING_AS_WRITTEN] ? program_fault(program, err) : result;
}

static bool dry_run_needs_low_power(struct editor *editor)
{
    const struct laser *laser = &editor->readers[READING_BLOCK_DELETE].laser;
    const struct step *step = &editor->steps[READING_BLOCK_DELETE];
    struct program program;
    struct error unused;
    bool is_needed = false;
    start_reading(editor, &program);
    while (!is_needed && read_block(editor, &program, &unused) == READ_ONE)
        is_needed = (step->is_move || step->dwell_s > 0) && laser->is_on &&
                    !(laser->power_w > editor->edit->pilot_w);
    program_release(&program);
    return is_needed;
}

static bool edit_program(struct editor *editor, struct error *err)
{
    struct lines *lines = editor->edit->program;
    struct program program;
    enum read_result result = READ_ONE;
    start_reading(editor, &program);
    while ((result = read_block(editor, &program, err)) == READ_ONE)
        edit_block(editor);
    program_release(&program);
    while (result != READ_FAILED && (result = lines_next(lines, err)) == READ_ONE)
        end_line(editor, false, lines->text);
    return result == READ_END;
}

bool gcode_power_step_w(struct lines *program, const struct dialect *dialect, double *step_w,
                        struct error *err)
{
    struct laser_codes codes;
    if (!laser_codes_parse(dialect, &codes, err))
        return false;
    struct style style = style_of(program, &codes);
    *step_w = style_power_step_w(&style, dialect);
    return true;
}

char *gcode_edit(struct edit *edit, struct error *err)
{
    struct editor editor = {edit, .cursor = {edit->wanted}, .next_lit = {edit->wanted},
                            .written_w = NAN};
    if (!laser_codes_parse(edit->dialect, &editor.codes, err))
        return NULL;
    editor.style = style_of(edit->program, &editor.codes);
    editor.step_w = style_power_step_w(&editor.style, edit->dialect);
    editor.dry_run_needs_low_power = dry_run_needs_low_power(&editor);
    editor.power_code = editor.codes.power_code;
    editor.power_code.words[editor.power_code.count++].role = ROLE_POWER;

    char *text = NULL;
    size_t size = 0;
    editor.file = open_memstream(&text, &size);
    editor.line = open_memstream(&editor.line_text, &editor.line_size);
    bool ok = edit_program(&editor, err);
    fclose(editor.file);
    fclose(editor.line);
    free(editor.line_text);
    if (ok && gcode_check_edit(edit, &editor.codes, text, err))
        return text;
    free(text);
    return NULL;
}
