/* A G-code program as a path. */
#include "sim/toolpath/interpreter.h"
#include "sim/toolpath/program.h"
#include "sim/toolpath/readers.h"

/* G4 P counts seconds on some controls, and milliseconds on Fanuc's and Marlin's. Nobody waits for
 * under 10 ms, and few for 100 s without saying so by a point. */
static const double shortest_in_ms = 10, likely_in_ms = 100, longest_in_s = 3600;

/* The first dwell that might be in milliseconds, for each kind of evidence that the rest of the
 * program may give. */
enum { OPEN_ANYWAY, OPEN_IF_ISO, OPEN_IF_REPRAP, OPEN_KINDS };

struct open_dwell {
    long line;
    struct word time;
};

bool gcode_recognises(const char *line)
{
    struct block block;
    struct error unused;
    return block_parse(line, "", &block, &unused) &&
           !(isnan(block_value(&block, "G")) && isnan(block_value(&block, "M")));
}

static void note_dwell(struct open_dwell open[OPEN_KINDS], const struct word *time,
                       const struct step *step, long line)
{
    if (!time || !dwell_is_in_unit(time) || time->value < shortest_in_ms)
        return;
    bool has_point = time->decimals >= 0;
    const bool is_open[OPEN_KINDS] = {step->dwell_power_w > 0 || time->value > longest_in_s ||
                                          (!has_point && time->value >= likely_in_ms),
                                      !has_point, true};
    for (int kind = 0; kind < OPEN_KINDS; kind++)
        if (is_open[kind] && !open[kind].line)
            open[kind] = (struct open_dwell){line, *time};
}

static bool check_dwells(const struct open_dwell open[OPEN_KINDS],
                         const struct interpreter *interpreter, const char *name, struct error *err)
{
    const bool applies[OPEN_KINDS] = {true, interpreter->looks_iso, interpreter->looks_reprap};
    for (int kind = 0; kind < OPEN_KINDS; kind++)
        if (applies[kind] && open[kind].line)
            return refuse(err,
                          "%s:%ld: G4 %s%g is seconds on some controls and milliseconds on others; "
                          "give dwell_unit (s or ms) under [toolpath] in the job file",
                          name, open[kind].line, open[kind].time.name, open[kind].time.value);
    return true;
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
    struct open_dwell open[OPEN_KINDS] = {0};
    struct block block;
    enum read_result result = READ_ONE;
    while (result == READ_ONE && !interpreter.has_ended &&
           (result = program_next(&program, &block, err)) == READ_ONE) {
        struct step step;
        if (!interpreter_obey(&interpreter, &block, &step, err) ||
            !add_step(path, &step, &interpreter.modes, err))
            result = program_fault(&program, err);
        else if (isnan(dialect->dwell_unit_s))
            note_dwell(open, block_find(&block, ROLE_DWELL, NULL), &step, program.line);
    }
    program_release(&program);
    if (result == READ_FAILED || !check_dwells(open, &interpreter, lines->name, err))
        return false;
    return interpreter.has_been_lit ||
           refuse(err,
                  "%s:%ld: the program ends without lighting the laser; if the machine does "
                  "not use M3 S<watts>, give on, off and power_word under [toolpath] in the "
                  "job file",
                  lines->name, lines->number);
}
