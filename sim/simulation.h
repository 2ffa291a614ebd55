/* The fine solver, following a path and giving a row each tick. */
#pragma once

#include "models/heat/field.h"
#include "sim/toolpath/path.h"

struct simulation {
    struct field *field;
    struct path_cursor cursor;
    long next_tick, tick_count;
};

bool simulation_check(const struct job *job, const struct path *path, struct error *err);

/* Of a job and path that have passed the check. The path must outlive it. The crew may be NULL. */
struct simulation simulation_of(const struct job *job, const struct path *path, struct crew *crew);
void simulation_release(struct simulation *simulation);

/* False after the last row. */
bool simulation_next(struct simulation *simulation, struct row *row);
