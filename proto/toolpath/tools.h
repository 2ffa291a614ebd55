/* Which tool is in the spindle. On a hybrid machine, M3 and S also drive a milling cutter. */
#pragma once

#include "proto/toolpath/laser_codes.h"

enum { UNNAMED_TOOL = -1 };

struct tools {
    double selected, loaded, driven; /* T numbers; the last is NAN until one has had power */
    bool is_turning;
};

struct tools tools_at_start(void);

/* Takes a block's T word and spindle codes. */
void tools_note(struct tools *tools, const struct block *block);

void tools_change(struct tools *tools);

/* Refuses if the laser's words drive a second tool, since only one of the two can be the laser. */
bool tools_check(struct tools *tools, const struct laser *laser, const struct laser_codes *codes,
                 struct error *err);
