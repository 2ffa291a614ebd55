/* A stretch of a build's samples, predictions and setpoints, packed without loss. Each number is
 * stored as its change since the last, in units of its quantity's last decimal. */
#pragma once

#include "proto/events.h"

enum { MOST_TAPE_VALUES = INPUT_COUNT + READING_COUNT + 2 + 3 * OUTPUT_COUNT };

struct tape_entry {
    bool is_setpoint;
    struct setpoint setpoint;

    struct telemetry telemetry; /* without its build */
    double clock_offset_s;
    bool has_prediction;
    struct prediction prediction; /* its inputs are the sample's, but for the time */
};

/* All zero is an empty tape to write on. For reading, set its bytes and size. */
struct tape {
    unsigned char *bytes;
    size_t size, capacity, read;
    int sample_count;
    uint64_t seq;
    struct tape_memory {
        double value;
        int64_t scaled;
    } last[2][MOST_TAPE_VALUES];
};

void tape_write(struct tape *tape, const struct tape_entry *original);

/* False at its end, which is short of its size if it is damaged. */
bool tape_read(struct tape *tape, struct tape_entry *entry);
