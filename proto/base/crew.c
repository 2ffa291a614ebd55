#include "proto/base/crew.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "proto/base/clock.h"
#include "proto/base/memory.h"

/* The heat solver hands out work every few microseconds: far too often to sleep in between. */
static const double spin_s = 300e-6;

struct crew {
    int size, started;
    pthread_t *threads;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    crew_task *task;
    void *context;
    int count;
    atomic_int unclaimed, unfinished, sleepers;
    atomic_bool stopping;
};

int crew_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

static void work(struct crew *crew)
{
    int left = crew->unclaimed;
    while (left > 0) {
        if (!atomic_compare_exchange_weak(&crew->unclaimed, &left, left - 1))
            continue;
        crew->task(crew->context, crew->count - left);
        crew->unfinished--;
        left = crew->unclaimed;
    }
}

static void wait_for_work(struct crew *crew)
{
    for (double until_s = host_now_s() + spin_s; host_now_s() < until_s;)
        if (crew->unclaimed > 0)
            return;
    pthread_mutex_lock(&crew->lock);
    crew->sleepers++;
    while (crew->unclaimed == 0 && !crew->stopping)
        pthread_cond_wait(&crew->wake, &crew->lock);
    crew->sleepers--;
    pthread_mutex_unlock(&crew->lock);
}

static void *serve(void *argument)
{
    struct crew *crew = argument;
    for (; !crew->stopping; wait_for_work(crew))
        work(crew);
    return NULL;
}

static void wake_all(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->wake);
    pthread_mutex_unlock(&crew->lock);
}

struct crew *crew_create(int size)
{
    struct crew *crew = allocate(1, sizeof *crew);
    crew->size = size;
    crew->threads = allocate((size_t)size, sizeof *crew->threads);
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->wake, NULL);
    return crew;
}

void crew_destroy(struct crew *crew)
{
    if (!crew)
        return;
    crew->stopping = true;
    wake_all(crew);
    for (int i = 0; i < crew->started; i++)
        pthread_join(crew->threads[i], NULL);
    free(crew->threads);
    free(crew);
}

int crew_size(const struct crew *crew)
{
    return crew ? crew->size : 1;
}

void crew_run(struct crew *crew, int count, crew_task *task, void *context)
{
    if (crew_size(crew) == 1 || count == 1) {
        for (int i = 0; i < count; i++)
            task(context, i);
        return;
    }
    while (crew->started < crew->size - 1 && crew->started < count - 1 &&
           pthread_create(&crew->threads[crew->started], NULL, serve, crew) == 0)
        crew->started++;

    crew->task = task;
    crew->context = context;
    crew->count = count;
    crew->unfinished = count;
    crew->unclaimed = count;
    if (crew->sleepers > 0)
        wake_all(crew);
    work(crew);
    for (double until_s = host_now_s() + spin_s; crew->unfinished > 0;)
        if (host_now_s() > until_s)
            host_sleep_s(50e-6);
}
