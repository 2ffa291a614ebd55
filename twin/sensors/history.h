/* The last predictions of one output, to set beside readings that come late. */
#pragma once

#include "base/vec3.h"

enum { HISTORY_LENGTH = 64 };

struct expectation {
    double t_s;
    double value;       /* as the twin would have it with no calibration */
    double sensitivity; /* to the logarithm of the power */
    double deviation;   /* of the model's own error */
    bool is_settled;
};

/* All zero is empty. */
struct history {
    struct expectation ring[HISTORY_LENGTH];
    unsigned count;
};

void history_add(struct history *history, struct expectation expectation);

/* Between predictions it is interpolated. It is not settled before the first. */
struct expectation history_at(const struct history *history, double t_s);
