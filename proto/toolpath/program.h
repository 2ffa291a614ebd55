/* The blocks of a G-code program in the order that they run, with Marlin's M808 loops unrolled.
 * A closing % is the last. */
#pragma once

#include "proto/files/lines.h"
#include "proto/toolpath/block.h"

enum { DEEPEST_LOOP = 10 };

/* Start it as {lines, power_name}. */
struct program {
    struct lines *lines;
    const char *power_name;
    long line; /* of the latest block */

    char *kept; /* the lines since the outermost loop began */
    size_t kept_size, kept_capacity, next;
    struct loop {
        size_t start;
        long line, passes_left;
    } loops[DEEPEST_LOOP];
    int depth;
    long repeated_lines;

    bool has_words, is_opened, is_closed; /* the last two by a line that starts with % */
    long stray_percent_line;
};

/* The block lasts until the next call. */
enum read_result program_next(struct program *program, struct block *block, struct error *err);

/* Adds the file and the latest block's line to an error, and returns READ_FAILED. */
enum read_result program_fault(const struct program *program, struct error *err);

void program_release(struct program *program);
