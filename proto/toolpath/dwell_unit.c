#include "proto/toolpath/dwell_unit.h"

/* Nobody waits for under 10 ms, and few for 100 s without saying so by a point. Lower figures would
 * refuse more programs that mean seconds. */
static const double shortest_in_ms = 10, likely_in_ms = 100, longest_in_s = 3600;

void dwells_note(struct dwells *dwells, const struct block *block, const struct step *step,
                 long line)
{
    const struct word *time = block_find(block, ROLE_DWELL, NULL);
    if (!time || !dwell_is_in_unit(time))
        return;
    if (time->value < shortest_in_ms) {
        dwells->shows_seconds |= time->value != floor(time->value);
        return;
    }
    bool has_point = time->decimals >= 0;
    const bool is_open[OPEN_KINDS] = {
        [OPEN_ALWAYS] = time->value > longest_in_s,
        [OPEN_UNLESS_SECONDS] =
            step->dwell_power_w > 0 || (!has_point && time->value >= likely_in_ms),
        [OPEN_IF_ISO] = !has_point,
        [OPEN_IF_REPRAP] = true,
    };
    for (int kind = 0; kind < OPEN_KINDS; kind++)
        if (is_open[kind] && !dwells->first[kind].line) {
            dwells->first[kind].line = line;
            dwells->first[kind].time = *time;
        }
}

bool dwells_check(const struct dwells *dwells, const struct interpreter *interpreter,
                  const char *name, struct error *err)
{
    /* A Haas takes P0.5 for seconds and P500 for milliseconds, in one program. */
    const bool applies[OPEN_KINDS] = {
        [OPEN_ALWAYS] = true,
        [OPEN_UNLESS_SECONDS] = !dwells->shows_seconds,
        [OPEN_IF_ISO] = interpreter->looks_iso,
        [OPEN_IF_REPRAP] = interpreter->looks_reprap && !dwells->shows_seconds,
    };
    for (int kind = 0; kind < OPEN_KINDS; kind++)
        if (applies[kind] && dwells->first[kind].line)
            return refuse(err,
                          "%s:%ld: G4 %s%g is seconds on some controls and milliseconds on others; "
                          "give dwell_unit (s or ms) under [toolpath] in the job file",
                          name, dwells->first[kind].line, dwells->first[kind].time.name,
                          dwells->first[kind].time.value);
    return true;
}
