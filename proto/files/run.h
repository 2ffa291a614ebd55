/* Run files: one row a sample, with the inputs and then whichever outputs are known. */
#pragma once

#include "proto/files/mapping.h"
#include "proto/files/stamps.h"
#include "proto/files/table.h"

struct run_reader {
    struct table table;
    struct binding binding;
    struct clock_reader clock;
    enum empty_cells empty_cells;
    double values[SIGNAL_COUNT]; /* the last that each column had, if empty cells hold them */
    double latest_t_s;
    struct stamps stamps;
    bool has_ended;
    long line; /* of the latest row that was given out */
};

/* Whether a row names enough of the inputs to be meant as the header. Its context is a mapping. */
header_test run_is_header;

/* Skips to the header, past any title. Release the reader whether or not this succeeds. */
bool run_begin(struct run_reader *reader, struct lines *lines, const struct mapping *mapping,
               struct error *err);
enum read_result run_next(struct run_reader *reader, struct row *row, struct error *err);
void run_release(struct run_reader *reader);

/* Adds the file and the latest row's line to an error, and returns READ_FAILED. */
enum read_result run_fault(const struct run_reader *reader, struct error *err);

/* To the decimals that a run file keeps, so that a run is the same before and after saving. */
void row_round(struct row *row);

/* The columns of a run: a bit for each quantity. */
struct run_layout {
    unsigned inputs, readings, outputs;
    bool has_intervals; /* and the quality */
    bool is_exact;      /* inputs and readings keep every digit */
};

extern const struct run_layout pool_layout, bead_layout;

void run_write_header(FILE *file, struct run_layout layout);
void run_write_row(FILE *file, struct run_layout layout, const struct row *row);
void run_write_prediction(FILE *file, struct run_layout layout,
                          const struct prediction *prediction);
