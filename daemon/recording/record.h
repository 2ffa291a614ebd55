/* What the recorder is given to write, and how long it keeps it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum record_kind {
    RECORD_MODEL,     /* texts: identity; bytes: the file */
    RECORD_BUILD,     /* texts: machine, name, model, job */
    RECORD_SAMPLES,   /* numbers: first row, end row, layout, first and last t_s; bytes: a block */
    RECORD_SETPOINTS, /* the same */
    RECORD_SEAL,
    RECORD_EVENT,      /* texts: machine, kind, body */
    RECORD_CHECKPOINT, /* numbers: samples; bytes */
    RECORD_FINISH,
    RECORD_MACHINE, /* numbers: armed; texts: name, settings */
    RECORD_LOAD,    /* texts: name, job; bytes: the toolpath */
    RECORD_KINDS
};

enum { RECORD_NUMBERS = 5, RECORD_TEXTS = 4 };

/* The recorder takes its bytes and frees them, and copies its texts. */
struct record {
    enum record_kind kind;
    int64_t build;
    double numbers[RECORD_NUMBERS];
    const char *texts[RECORD_TEXTS];
    void *bytes;
    size_t size;
};

/* NAN keeps everything. */
struct retention {
    double days, megabytes;
};
