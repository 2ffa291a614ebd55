/* Families of shapes. Each draws one random member, with sizes in bead widths. */
#pragma once

#include "sim/campaign/pen.h"

struct family {
    const char *name;
    void (*draw)(struct pen *pen);
};

/* Each list ends with a NULL name. A family that is listed twice is drawn twice as often. */
extern const struct family training_families[], validation_families[], unseen_families[];
