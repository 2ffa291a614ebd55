#include "sim/toolpath/gcode_editor.h"

#include <string.h>

#include "proto/base/text.h"
#include "sim/toolpath/gcode_writer.h"
#include "sim/toolpath/readers.h"

struct editor {
    FILE *file;
    struct path_cursor cursor;
    double written_w;
    bool has_cut_an_arc; /* so the machine is in G1, where the program expects G2 or G3 */
};

static const double shortest_s = 1e-6;

static bool next_stroke(struct path_cursor *cursor, double until_s, struct stroke *stroke)
{
    return cursor->t_s < until_s - shortest_s && path_next_stroke(cursor, until_s, stroke);
}

/* Of the next lit stroke, or 0. */
static double coming_power_w(struct path_cursor cursor)
{
    struct stroke stroke;
    while (next_stroke(&cursor, path_end(cursor.path).t_s, &stroke))
        if (stroke.power_w > 0)
            return stroke.power_w;
    return 0;
}

static struct range powers_until(struct path_cursor cursor, double until_s)
{
    struct range power_w = EMPTY_RANGE;
    for (struct stroke stroke; next_stroke(&cursor, until_s, &stroke);)
        range_include(&power_w, stroke.power_w);
    return power_w;
}

static bool is_one_of(const struct word *word, const char *letters)
{
    return !word->name[1] && strchr(letters, word->name[0]);
}

static bool is_motion_code(const struct word *word)
{
    return is_one_of(word, "G") && word->value <= 3;
}

static bool is_extra_axis(const struct word *word)
{
    return is_one_of(word, "ABCEUVW");
}

static bool has_word(const struct block *block, bool (*is_wanted)(const struct word *))
{
    for (int i = 0; i < block->count; i++)
        if (is_wanted(&block->words[i]))
            return true;
    return false;
}

/* The power that the block itself sets, or NAN. */
static double power_set_by(const struct gcode_step *step)
{
    struct laser laser = *step->laser;
    laser.power_w = NAN;
    laser_obey(&laser, step->block);
    return laser.power_w;
}

static void set_power(struct editor *editor, const struct laser *laser, double power_w)
{
    if (power_w != editor->written_w)
        gcode_put_power(editor->file, laser, power_w);
    editor->written_w = power_w;
}

/* The block, with the coming power in place of its own. */
static void put_block(struct editor *editor, const struct gcode_step *step, double own_w,
                      bool with_motion)
{
    const struct block *block = step->block;
    bool has_power = own_w > 0;
    bool needs_code =
        with_motion && step->is_move && editor->has_cut_an_arc && !has_word(block, is_motion_code);
    editor->has_cut_an_arc &= !step->is_move && !has_word(block, is_motion_code);
    if (!isnan(own_w))
        editor->written_w = has_power ? coming_power_w(editor->cursor) : 0;
    if (with_motion && !has_power && !needs_code) {
        fprintf(editor->file, "%s\n", step->text);
        return;
    }
    int written = 0;
    for (const struct word *word = block->words; word < block->words + block->count; word++) {
        bool is_power = has_power && strcmp(word->name, step->laser->power_name) == 0;
        if (!with_motion && !is_power && (is_motion_code(word) || is_one_of(word, "XYZIJKRP")))
            continue;
        if (needs_code && !is_one_of(word, "N")) {
            gcode_put_word(editor->file, "G", step->motion, 0);
            needs_code = false;
        }
        double value =
            is_power ? editor->written_w / dialect_watts(step->laser->dialect, 1) : word->value;
        gcode_put_word(editor->file, word->name, value, 6);
        written++;
    }
    if (written > 0)
        fputc('\n', editor->file);
}

static void put_pieces(struct editor *editor, const struct gcode_step *step)
{
    enum { DECIMALS = 5 };
    struct vec3 zero = step->is_relative ? step->from : step->origin;
    for (struct stroke stroke; next_stroke(&editor->cursor, step->until_s, &stroke);) {
        set_power(editor, step->laser, stroke.power_w);
        struct vec3 to = vec3_scale(vec3_sub(stroke.to, zero), 1 / step->unit_mm);
        to = (struct vec3){round_to_decimals(to.x, DECIMALS), round_to_decimals(to.y, DECIMALS),
                           round_to_decimals(to.z, DECIMALS)};
        gcode_put_place(editor->file, step->motion == 0 ? "G0" : "G1", to, DECIMALS);
        fputc('\n', editor->file);
        /* From where the rounded move ended, so that the roundings do not add up. */
        if (step->is_relative)
            zero = vec3_add(zero, vec3_scale(to, step->unit_mm));
    }
    editor->has_cut_an_arc = step->motion > 1;
}

static void edit_block(void *context, const struct gcode_step *step)
{
    struct editor *editor = context;
    struct range power_w = powers_until(editor->cursor, step->until_s);
    bool is_cut =
        step->is_move && power_w.high > power_w.low && !has_word(step->block, is_extra_axis);
    double own_w = power_set_by(step);
    if (power_w.high > 0 && isnan(own_w))
        set_power(editor, step->laser, coming_power_w(editor->cursor));
    put_block(editor, step, own_w, !is_cut);
    if (is_cut)
        put_pieces(editor, step);
    path_skip_to(&editor->cursor, step->until_s);
}

bool gcode_edit(FILE *file, struct lines *program, const struct path *wanted,
                const struct dialect *dialect, struct error *err)
{
    struct editor editor = {file, {wanted}, NAN};
    struct path programmed = {0};
    lines_rewind(program, false);
    enum read_result result =
        gcode_read(program, dialect, &programmed, (struct gcode_listener){edit_block, &editor}, err)
            ? READ_ONE
            : READ_FAILED;
    path_release(&programmed);
    while (result == READ_ONE && (result = lines_next(program, err)) == READ_ONE)
        fprintf(file, "%s\n", program->text);
    return result == READ_END;
}
