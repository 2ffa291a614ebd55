/* The fine solver, following a path and giving a row each tick. */
#pragma once

#include "models/heat/field.h"
#include "proto/path.h"

/* How a machine departs from its program, until the next tick. */
struct drive {
    double power_w;         /* in place of the programmed power while lit; NAN for none */
    double delivered_share; /* of the power */
    double pace;            /* times the programmed speed */
};

struct simulation {
    struct field *field;
    struct path_cursor cursor;
    struct drive drive;
    long next_tick;
    double lead_s; /* by which the path is ahead of the clock */
};

bool simulation_check(const struct job *job, const struct path *path, struct error *err);

/* Of a job and path that have passed the check. The path must outlive it. The thread pool may be
 * NULL. */
struct simulation simulation_of(const struct job *job, const struct path *path,
                                struct thread_pool *thread_pool);
void simulation_release(struct simulation *simulation);

bool simulation_has_finished(const struct simulation *simulation);

/* False after the last row. */
bool simulation_next(struct simulation *simulation, struct row *row);
