/* Works out what each word of a line is there for. No word is passed over because of another: one
 * that nothing explains, or that two controls would read differently, is refused. */
#pragma once

#include "proto/toolpath/laser_codes.h"

/* What earlier lines have shown. */
struct context {
    bool is_in_arc;
    bool looks_iso; /* like a program for a Fanuc control or one of its kind */
};

bool roles_assign(struct block *block, const struct laser_codes *codes, struct context context,
                  struct error *err);
