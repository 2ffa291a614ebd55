#include "daemon/service/worker.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/memory.h"

struct worker {
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct search *waiting, *finished;
    bool is_busy, is_stopping;
    int descriptor;
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    /* It then never takes a core from the tick. A lower priority would starve it on a busy host. */
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    pthread_mutex_lock(&worker->lock);
    while (!worker->is_stopping) {
        struct search *search = worker->waiting;
        if (!search) {
            pthread_cond_wait(&worker->changed, &worker->lock);
            continue;
        }
        worker->waiting = search->next;
        worker->is_busy = true;
        pthread_mutex_unlock(&worker->lock);
        search_run(search);
        pthread_mutex_lock(&worker->lock);
        worker->is_busy = false;
        search->next = worker->finished;
        worker->finished = search;
        eventfd_write(worker->descriptor, 1);
        pthread_cond_broadcast(&worker->changed);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

struct worker *worker_create(void)
{
    struct worker *worker = allocate(1, sizeof *worker);
    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    worker->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_create(&worker->thread, NULL, work, worker);
    return worker;
}

static void destroy_all(struct search *list)
{
    for (struct search *next = NULL; list; list = next) {
        next = list->next;
        search_destroy(list);
    }
}

void worker_destroy(struct worker *worker)
{
    if (!worker)
        return;
    pthread_mutex_lock(&worker->lock);
    worker->is_stopping = true;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    destroy_all(worker->waiting);
    destroy_all(worker->finished);
    close(worker->descriptor);
    free(worker);
}

void worker_submit(struct worker *worker, struct search *search)
{
    pthread_mutex_lock(&worker->lock);
    struct search **place = &worker->waiting;
    while (*place && ((*place)->aim.is_renewed || !search->aim.is_renewed))
        place = &(*place)->next;
    search->next = *place;
    *place = search;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

int worker_descriptor(const struct worker *worker)
{
    return worker->descriptor;
}

struct search *worker_collect(struct worker *worker, bool wait)
{
    eventfd_t unused = 0;
    pthread_mutex_lock(&worker->lock);
    while (wait && (worker->waiting || worker->is_busy))
        pthread_cond_wait(&worker->changed, &worker->lock);
    eventfd_read(worker->descriptor, &unused);
    struct search *finished = worker->finished;
    worker->finished = NULL;
    pthread_mutex_unlock(&worker->lock);
    return finished;
}
