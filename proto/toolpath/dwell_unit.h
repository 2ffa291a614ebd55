/* G4 P counts seconds on some controls, and milliseconds on Fanuc's and Marlin's. Where the job
 * does not say which, this judges whether a program can be trusted to mean seconds. */
#pragma once

#include "proto/toolpath/interpreter.h"

/* What the rest of the program would have to show, for a dwell's unit to be open. */
enum { OPEN_ALWAYS, OPEN_UNLESS_SECONDS, OPEN_IF_ISO, OPEN_IF_REPRAP, OPEN_KINDS };

/* All zero has seen none. */
struct dwells {
    struct {
        long line;
        struct word time;
    } first[OPEN_KINDS];
    bool shows_seconds;
};

void dwells_note(struct dwells *dwells, const struct block *block, const struct step *step,
                 long line);

/* At the program's end. */
bool dwells_check(const struct dwells *dwells, const struct interpreter *interpreter,
                  const char *name, struct error *err);
