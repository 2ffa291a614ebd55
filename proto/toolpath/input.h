/* A toolpath or a run, in whichever format it turns out to be. */
#pragma once

#include "proto/files/job.h"
#include "proto/files/run.h"
#include "proto/path.h"

struct input_file {
    const char *format;
    struct error remark; /* has text if the file is usable but the user should know something */
    bool is_run;

    struct lines lines;
    struct run_reader run;
    struct path path;
    struct path_cursor cursor;
    long next_tick;
};

/* Start it as {0}, and close it whether or not this succeeds. */
bool input_open(struct input_file *input, const char *name, const struct job *job,
                struct error *err);

/* The same, but G-code stays in memory for gcode_edit(). */
bool input_open_to_edit(struct input_file *input, const char *name, const struct job *job,
                        struct error *err);
void input_close(struct input_file *input);

/* A run's rows as they are read; a toolpath as a machine would report it, every tick. */
enum read_result input_next(struct input_file *input, struct row *row, struct error *err);

/* The whole of it as a path, which the input owns. NULL on failure. */
const struct path *input_path(struct input_file *input, struct error *err);

/* Adds where in the file the last row came from to an error. Always false. */
bool input_fault(const struct input_file *input, struct error *err);
