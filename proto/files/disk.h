/* Whole files in, and files out that appear complete or not at all. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* "-" is standard input. NULL on failure. */
FILE *disk_open(const char *path, struct error *err);

/* The caller frees the result, which has a zero after its last byte. NULL on failure. */
char *disk_read(const char *path, size_t largest, size_t *size, struct error *err);
char *disk_read_text(const char *path, size_t largest, struct error *err);

/* Makes a relative path that was written in a file relative to that file. An empty one stays so. */
void disk_resolve(char *path, size_t size, const char *written_in);

/* With its parents. It may exist already. */
bool disk_make_folder(const char *path, struct error *err);

struct output_file {
    FILE *stream;
    char *path, *draft_path;
};

/* A NULL path, or "-", is standard output. It refuses a database, and any file that disk_open() has
 * opened. */
bool output_open(struct output_file *file, const char *path, struct error *err);

/* Puts the file in its place if `keep`, else leaves what was there. True if it was kept. */
bool output_close(struct output_file *file, bool keep, struct error *err);

bool disk_write_text(const char *path, const char *text, struct error *err);

/* Whether a file could be written, before long work whose result it is to hold. */
bool output_check(const char *path, struct error *err);
