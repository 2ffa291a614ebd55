/* A text file, line by line, with a way to look at its start before choosing how to read it. */
#pragma once

#include <stdio.h>

#include "base/error.h"

enum read_result { READ_FAILED, READ_END, READ_ONE };

struct lines {
    const char *name;
    char *text; /* the present line, without its ending; the reader may change it */
    long number;

    FILE *file;
    char *kept;
    size_t kept_size, kept_capacity, replayed;
    bool is_keeping;  /* set it from the start, for as long as lines_rewind() may be called */
    bool has_returns; /* a line has ended as Windows ends them */
    bool follows_return, is_put_back;
};

/* `path` must outlive the reader. It may be a pipe, so nothing is read from it twice. */
bool lines_open(struct lines *lines, const char *path, struct error *err);

/* The text must outlive the reader too. */
void lines_open_text(struct lines *lines, const char *name, char *text);
void lines_close(struct lines *lines);

enum read_result lines_next(struct lines *lines, struct error *err);

/* The present line, which must be unchanged, becomes the next. */
void lines_put_back(struct lines *lines);

/* Goes back to the first line. */
void lines_rewind(struct lines *lines, bool is_keeping);

/* Adds the file and the present line to an error, and returns READ_FAILED. */
enum read_result lines_fault(const struct lines *lines, struct error *err);
