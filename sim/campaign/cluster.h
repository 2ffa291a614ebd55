/* Open MPI ranks as workers. The first rank hands out numbered tasks and takes the results, so
 * only it needs the files. Outside mpirun there is one rank, and none of this does anything. */
#pragma once

#include <stddef.h>

#include "base/error.h"

/* Takes the result of a task, and returns the next. Below zero means no task. */
typedef int cluster_exchange(void *context, int finished, const char *result);

/* Refuses to be one of several tasks that MPI cannot join. */
bool cluster_join(bool *is_first, struct error *err);
void cluster_leave(void);
int cluster_size(void);

/* Every rank calls it, and gets the first one's bytes. */
void cluster_share(void *bytes, size_t size);

/* On the first rank: answers the others until each has been told that there is no more to do. */
void cluster_serve(cluster_exchange *exchange, void *context);

/* On the others. */
cluster_exchange cluster_ask;
