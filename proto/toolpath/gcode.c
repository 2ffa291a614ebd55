/* A G-code program as a path. */
#include "proto/toolpath/dwell_unit.h"
#include "proto/toolpath/program.h"
#include "proto/toolpath/readers.h"

bool gcode_recognises(const char *line)
{
    struct block block;
    struct error unused;
    return block_parse(line, "", &block, &unused) &&
           !(isnan(block_value(&block, "G")) && isnan(block_value(&block, "M")));
}

static bool add_step(struct path *path, const struct step *step, const struct modes *modes,
                     struct error *err)
{
    if (!isnan(step->dwell_s) &&
        !add_move(path, step->from, step->dwell_s, step->dwell_power_w, err))
        return false;
    int chords = step->is_move && is_arc(modes) ? step->arc.chords : 1;
    if (chords == 1 && vec3_distance(step->from, step->to) == 0)
        return true;
    for (int chord = 1; chord <= chords; chord++)
        if (!add_move(path,
                      chord < chords ? step_place(step, modes, (double)chord / chords) : step->to,
                      step->duration_s / chords, step->power_w, err))
            return false;
    return true;
}

bool gcode_read(struct lines *lines, const struct dialect *dialect, struct path *path,
                struct error *err)
{
    struct laser_codes codes;
    if (!laser_codes_parse(dialect, &codes, err))
        return false;
    struct interpreter interpreter = interpreter_of(&codes, READING_AS_WRITTEN);
    struct program program = {lines, codes.power_name};
    struct dwells dwells = {0};
    struct block block;
    enum read_result result = READ_ONE;
    while (result == READ_ONE && !interpreter.has_ended &&
           (result = program_next(&program, &block, err)) == READ_ONE) {
        struct step step;
        if (!interpreter_obey(&interpreter, &block, &step, err) ||
            !add_step(path, &step, &interpreter.modes, err))
            result = program_fault(&program, err);
        else if (isnan(dialect->dwell_unit_s))
            dwells_note(&dwells, &block, &step, program.line);
    }
    program_release(&program);
    if (result == READ_FAILED || !dwells_check(&dwells, &interpreter, lines->name, err))
        return false;
    return interpreter.position.has_been_lit ||
           refuse(err,
                  "%s:%ld: the program ends without lighting the laser; if the machine does "
                  "not use M3 S<watts>, give on, off and power_word under [toolpath] in the "
                  "job file",
                  lines->name, lines->number);
}
