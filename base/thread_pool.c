#include "base/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"
#include "base/memory.h"

/* The heat solver hands out work every few microseconds: far too often to sleep in between. */
static const double spin_s = 300e-6;

struct thread_pool {
    int size, started;
    pthread_t *threads;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    thread_pool_task *task;
    void *context;
    int count;
    atomic_int unclaimed, unfinished, sleepers;
    atomic_bool stopping;
};

int usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static void work(struct thread_pool *thread_pool)
{
    int left = thread_pool->unclaimed;
    while (left > 0) {
        if (!atomic_compare_exchange_weak(&thread_pool->unclaimed, &left, left - 1))
            continue;
        thread_pool->task(thread_pool->context, thread_pool->count - left);
        thread_pool->unfinished--;
        left = thread_pool->unclaimed;
    }
}

static void wait_for_work(struct thread_pool *thread_pool)
{
    for (double until_s = host_now_s() + spin_s; host_now_s() < until_s;)
        if (thread_pool->unclaimed > 0)
            return;
    pthread_mutex_lock(&thread_pool->lock);
    thread_pool->sleepers++;
    while (thread_pool->unclaimed == 0 && !thread_pool->stopping)
        pthread_cond_wait(&thread_pool->wake, &thread_pool->lock);
    thread_pool->sleepers--;
    pthread_mutex_unlock(&thread_pool->lock);
}

static void *serve(void *argument)
{
    struct thread_pool *thread_pool = argument;
    for (; !thread_pool->stopping; wait_for_work(thread_pool))
        work(thread_pool);
    return NULL;
}

static void wake_all(struct thread_pool *thread_pool)
{
    pthread_mutex_lock(&thread_pool->lock);
    pthread_cond_broadcast(&thread_pool->wake);
    pthread_mutex_unlock(&thread_pool->lock);
}

struct thread_pool *thread_pool_create(int size)
{
    struct thread_pool *thread_pool = allocate(1, sizeof *thread_pool);
    thread_pool->size = size;
    thread_pool->threads = allocate((size_t)size, sizeof *thread_pool->threads);
    pthread_mutex_init(&thread_pool->lock, NULL);
    pthread_cond_init(&thread_pool->wake, NULL);
    return thread_pool;
}

void thread_pool_destroy(struct thread_pool *thread_pool)
{
    if (!thread_pool)
        return;
    thread_pool->stopping = true;
    wake_all(thread_pool);
    for (int i = 0; i < thread_pool->started; i++)
        pthread_join(thread_pool->threads[i], NULL);
    free(thread_pool->threads);
    free(thread_pool);
}

int thread_pool_size(const struct thread_pool *thread_pool)
{
    return thread_pool ? thread_pool->size : 1;
}

void thread_pool_run(struct thread_pool *thread_pool, int count, thread_pool_task *task,
                     void *context)
{
    if (thread_pool_size(thread_pool) == 1 || count == 1) {
        for (int i = 0; i < count; i++)
            task(context, i);
        return;
    }
    while (thread_pool->started < thread_pool->size - 1 && thread_pool->started < count - 1 &&
           pthread_create(&thread_pool->threads[thread_pool->started], NULL, serve, thread_pool) ==
               0)
        thread_pool->started++;

    thread_pool->task = task;
    thread_pool->context = context;
    thread_pool->count = count;
    thread_pool->unfinished = count;
    thread_pool->unclaimed = count;
    if (thread_pool->sleepers > 0)
        wake_all(thread_pool);
    work(thread_pool);
    for (double until_s = host_now_s() + spin_s; thread_pool->unfinished > 0;)
        if (host_now_s() > until_s)
            host_sleep_s(50e-6);
}
