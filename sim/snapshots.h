/* Temperature fields for ParaView: a .vtu file for each moment, and a .pvd file that lists them. */
#pragma once

#include "models/heat/field.h"

/* Start it as {folder}. */
struct snapshots {
    const char *folder;
    double *times_s;
    size_t count, capacity;
};

/* The list is rewritten each time, so that an interrupted run still opens. */
bool snapshots_add(struct snapshots *snapshots, const struct field *field, double t_s,
                   struct error *err);
void snapshots_release(struct snapshots *snapshots);
