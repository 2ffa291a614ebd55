/* Writes to the database on a thread of its own, behind a bounded queue. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "proto/base/error.h"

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

struct recorder_health {
    struct error trouble; /* has text while recording is failing, or about to */
    uint64_t dropped_records, database_bytes;
};

struct recorder;

/* It fails only if the folder belongs to another daemon or a later release. A disk that does not
 * work shows in its health, and is tried again and again. */
struct recorder *recorder_create(const char *folder, struct error *err);

/* Writes all that is queued first. False if some of that is lost. */
bool recorder_destroy(struct recorder *recorder, struct error *err);

void recorder_add(struct recorder *recorder, struct record record);

/* The queue takes a checkpoint of any size, so ask before making one that can wait. */
bool recorder_has_room_for_checkpoint(struct recorder *recorder);

void recorder_retain(struct recorder *recorder, struct retention retention);
struct recorder_health recorder_health(struct recorder *recorder);

/* An id that no build in the database has had. */
int64_t recorder_new_build(struct recorder *recorder);
