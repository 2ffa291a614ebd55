#include "proto/toolpath/program.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum { LOOP_CODE = 808, MOST_REPEATED_LINES = 10000000 };

enum read_result program_fault(const struct program *program, struct error *err)
{
    error_prefix(err, "%s:%ld", program->lines->name, program->line);
    return READ_FAILED;
}

static enum read_result next_line(struct program *program, const char **text, struct error *err)
{
    if (program->next < program->kept_size) {
        *text = program->kept + program->next;
        program->next += strlen(*text) + 1;
        program->line++;
        if (++program->repeated_lines <= MOST_REPEATED_LINES)
            return READ_ONE;
        error_set(err, true, "its loops repeat more than the limit of %d lines",
                  MOST_REPEATED_LINES);
        return program_fault(program, err);
    }
    enum read_result result = lines_next(program->lines, err);
    *text = program->lines->text;
    program->line = program->lines->number;
    program->kept_size = program->next = program->depth > 0 ? program->kept_size : 0;
    if (result == READ_ONE && program->depth > 0) {
        size_t size = strlen(*text) + 1;
        program->kept =
            make_room(program->kept, &program->kept_capacity, program->kept_size + size, 1);
        memcpy(program->kept + program->kept_size, *text, size);
        program->next = program->kept_size += size;
    }
    return result;
}

/* M808 L<passes> begins a loop, and M808 alone ends it. */
static bool take_loop_mark(struct program *program, const struct block *block, struct error *err)
{
    double passes = block_value(block, "L");
    if (block->is_optional || block->count > 1 + !isnan(passes) + word_is(block->words, "N"))
        return refuse(err, "M808 must stand alone on its line, with an L if it begins a loop");
    if (isnan(passes)) {
        if (program->depth == 0)
            return refuse(err, "M808 ends a loop, but none has begun");
        struct loop *loop = &program->loops[program->depth - 1];
        if (--loop->passes_left > 0) {
            program->next = loop->start;
            program->line = loop->line;
        }
        program->depth -= loop->passes_left == 0;
        return true;
    }
    if (passes < 1 || passes > MOST_REPEATED_LINES || passes != floor(passes))
        return refuse(err, "M808 L%g never ends; expected a whole number from 1 to %d", passes,
                      MOST_REPEATED_LINES);
    if (program->depth == DEEPEST_LOOP)
        return refuse(err, "loops nest deeper than the limit of %d", DEEPEST_LOOP);
    program->loops[program->depth++] = (struct loop){program->next, program->line, (long)passes};
    return true;
}

/* A Fanuc ends a block at a semicolon, where other controls begin a comment. One that starts its
 * line is how code is made a comment, and is no way to write a block. */
static bool check_semicolons(const struct block *block, struct error *err)
{
    struct block after;
    struct error unused;
    for (const char *stop = block->text + block->stop_at;
         block->count > 0 && *stop == ';' && block_parse(stop + 1, "", &after, &unused);
         stop += 1 + after.stop_at)
        if (block_find(&after, ROLE_NONE, "GMXYZIJKFS"))
            return refuse(err,
                          "\"%.24s\" is a comment on some controls and a further block on others; "
                          "give it a line of its own, or put it in parentheses",
                          stop);
    return true;
}

/* Controls agree on a % that opens the program and a bare one that closes it. At any other, some
 * stop and some go on. */
static bool take_percent(struct program *program, const struct block *block, struct error *err)
{
    const char *stop = block->text + block->stop_at;
    if (block->count > 0) {
        program->has_words = true;
        return !program->stray_percent_line ||
               refuse(err,
                      "some controls end the program at the %% on line %ld, and others run this "
                      "line too; remove the %%, or what follows it",
                      program->stray_percent_line);
    }
    if (*stop != '%')
        return true;
    if (program->is_opened && !stop[1 + strspn(stop + 1, " \t;")])
        program->is_closed = true;
    else if (program->has_words)
        program->stray_percent_line = program->line;
    else
        program->is_opened = true;
    return true;
}

enum read_result program_next(struct program *program, struct block *block, struct error *err)
{
    const char *text = NULL;
    enum read_result result = READ_END;
    while (!program->is_closed && (result = next_line(program, &text, err)) == READ_ONE) {
        if (!block_parse(text, program->power_name, block, err) || !check_semicolons(block, err) ||
            !take_percent(program, block, err))
            return program_fault(program, err);
        if (!block_has_code(block, 'M', LOOP_CODE))
            return READ_ONE;
        if (!take_loop_mark(program, block, err))
            return program_fault(program, err);
    }
    if (result == READ_FAILED || program->depth == 0)
        return result;
    program->line = program->loops[program->depth - 1].line;
    error_set(err, true, "the loop that begins here has no M808 to end it");
    return program_fault(program, err);
}

void program_release(struct program *program)
{
    free(program->kept);
}
