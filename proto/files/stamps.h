/* Rows that share a time stamp. Where the log's clock is coarser than its rows, they are spread
 * over the stamp's interval. Elsewhere they are one moment, as when a power steps. */
#pragma once

#include "proto/sample.h"

struct stamped_row {
    struct row row;
    long line;
};

/* All zero is empty. */
struct stamps {
    struct stamped_row *rows;
    size_t count, capacity;
    size_t given, ready; /* rows before `ready` have their final times */
    int stamp_count;     /* among the rest */
    bool is_coarse;
    double clock_step_s, row_step_s; /* the least seen, and the latest; 0 until known */
};

/* Times must not go back. NULL says that the log has ended. */
bool stamps_add(struct stamps *stamps, const struct stamped_row *row, struct error *err);

/* NULL if it needs more rows first. */
const struct stamped_row *stamps_next(struct stamps *stamps);

void stamps_release(struct stamps *stamps);
