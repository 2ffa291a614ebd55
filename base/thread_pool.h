/* Threads that share out numbered tasks. The caller works too, and never waits for a thread that
 * has not begun a task, so a busy host costs the speed-up and no more. */
#pragma once

struct thread_pool;

typedef void thread_pool_task(void *context, int task);

/* The cores that this process may use. */
int usable_cores(void);

/* `size` counts the caller. Threads start when first needed. */
struct thread_pool *thread_pool_create(int size);
void thread_pool_destroy(struct thread_pool *thread_pool);

/* A NULL thread pool is the caller alone. */
int thread_pool_size(const struct thread_pool *thread_pool);

/* Returns when tasks 0 to count - 1 are done. They are begun in order. */
void thread_pool_run(struct thread_pool *thread_pool, int count, thread_pool_task *task,
                     void *context);
