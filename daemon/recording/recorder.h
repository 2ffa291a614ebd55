/* Writes to the database on a thread of its own, behind a bounded queue. */
#pragma once

#include "base/error.h"
#include "daemon/recording/record.h"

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
