/* What the recorder is given to write, and how long it keeps it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum record_kind {
    RECORD_MODEL, /* texts: identity; bytes: the file */
    RECORD_BUILD, /* texts: machine, name, model, job */
    RECORD_TAPE,  /* numbers: its first sample, the build's samples, first and last t_s; bytes */
    RECORD_EVENT, /* texts: machine, kind, body */
    RECORD_CHECKPOINT, /* numbers: samples; bytes */
    RECORD_FINISH,
    RECORD_MACHINE, /* numbers: armed; texts: name, settings */
    RECORD_LOAD,    /* texts: name, job; bytes: the toolpath */
    RECORD_KINDS
};

enum { RECORD_FIELDS = 4 };

/* The recorder takes its bytes and frees them, and copies its texts. */
struct record {
    enum record_kind kind;
    int64_t build;
    double numbers[RECORD_FIELDS];
    const char *texts[RECORD_FIELDS];
    void *bytes;
    size_t size;
};

/* NAN keeps everything. */
struct retention {
    double days, megabytes;
};
