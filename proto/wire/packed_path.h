/* A toolpath as it is sent and recorded: its waypoints, each five little-endian doubles. As JSON, a
 * long one would hold up the ticks for most of a second. */
#pragma once

#include "proto/path.h"

enum { MOST_PACKED_POINTS = 200000 };

static inline size_t packed_path_size(const struct path *path)
{
    return path->count * sizeof *path->points;
}

/* The path stays empty on failure. */
bool path_unpack(const void *bytes, size_t size, struct path *path, struct error *err);
