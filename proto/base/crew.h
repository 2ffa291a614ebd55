/* Threads that share out numbered tasks. The caller works too, and never waits for a thread that
 * has not begun a task, so a busy host costs the speed-up and no more. */
#pragma once

struct crew;

typedef void crew_task(void *context, int task);

/* The cores that this process may use. */
int crew_cores(void);

/* `size` counts the caller. Threads start when first needed. */
struct crew *crew_create(int size);
void crew_destroy(struct crew *crew);

/* A NULL crew is the caller alone. */
int crew_size(const struct crew *crew);

/* Returns when tasks 0 to count - 1 are done. They are begun in order. */
void crew_run(struct crew *crew, int count, crew_task *task, void *context);
