/* The thread that runs searches, so that the tick never waits for one. Each machine has at most one
 * search away at a time, which bounds the queue. */
#pragma once

#include "twin/control/search.h"

struct worker;

struct worker *worker_create(void);

/* Searches that it still holds are destroyed. */
void worker_destroy(struct worker *worker);

/* Searches for armed machines go first. */
void worker_submit(struct worker *worker, struct search *search);

/* Readable when a search has finished. */
int worker_descriptor(const struct worker *worker);

/* The finished searches, as a list. With `wait`, that is all of them. */
struct search *worker_collect(struct worker *worker, bool wait);
