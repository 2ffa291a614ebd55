/* Reads the tapes of a schema 1 recording. They have no names in them, so their columns are fixed
 * here for good.
 *
 * A tape is a run of entries. Each is a varint of flags; for a sample with `seq`, its change; a bit
 * for each value that has changed since the last entry of its kind; and a code for each of those:
 * 0 for unknown, 1 before the eight bytes of a double, or else 2 more than the change in units of
 * the last decimal. Every tape starts from zero. */
#pragma once

#include "daemon/recording/layout.h"

struct layout *tape_layout(enum entry_kind kind);

/* Adds the entries of one kind to a sheet of tape_layout(). `twin_t_s` carries the latest sample's
 * time from tape to tape, and starts as NAN. False if it is damaged, after those that are sound. */
bool tape_unpack(const void *bytes, size_t size, enum entry_kind kind, double *twin_t_s,
                 struct sheet *sheet);
