#include "daemon/web/web_state.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"

struct web_machine {
    pthread_mutex_t lock;
    struct machine_status status;
    struct trace trace;
};

struct web_state {
    pthread_mutex_t lock;
    struct web_machine **web_machines;
    size_t count, capacity;
    struct totals totals;
    double beat_host_s;
};

struct web_state *web_state_create(void)
{
    struct web_state *web_state = allocate(1, sizeof *web_state);
    pthread_mutex_init(&web_state->lock, NULL);
    return web_state;
}

void web_state_destroy(struct web_state *web_state)
{
    if (web_state)
        free(web_state->web_machines);
    free(web_state);
}

struct web_machine *web_state_add(struct web_state *web_state)
{
    struct web_machine *web_machine = allocate(1, sizeof *web_machine);
    pthread_mutex_init(&web_machine->lock, NULL);
    pthread_mutex_lock(&web_state->lock);
    web_state->web_machines = make_room(web_state->web_machines, &web_state->capacity,
                                        web_state->count + 1, sizeof(struct web_machine *));
    web_state->web_machines[web_state->count++] = web_machine;
    pthread_mutex_unlock(&web_state->lock);
    return web_machine;
}

void web_state_remove(struct web_state *web_state, struct web_machine *web_machine)
{
    pthread_mutex_lock(&web_state->lock);
    for (size_t i = 0; i < web_state->count; i++)
        if (web_state->web_machines[i] == web_machine)
            web_state->web_machines[i] = web_state->web_machines[--web_state->count];
    pthread_mutex_unlock(&web_state->lock);
    free(web_machine);
}

/* Where a reader holds the lock, these two leave the update to their next turn. */

void web_state_beat(struct web_state *web_state, const struct totals *totals, double host_s)
{
    if (pthread_mutex_trylock(&web_state->lock) != 0)
        return;
    web_state->totals = *totals;
    web_state->beat_host_s = host_s;
    pthread_mutex_unlock(&web_state->lock);
}

void web_machine_show(struct web_machine *web_machine, const struct machine *machine, double host_s)
{
    if (pthread_mutex_trylock(&web_machine->lock) != 0)
        return;
    machine_status(machine, host_s, &web_machine->status);
    pthread_mutex_unlock(&web_machine->lock);
}

void web_machine_begin_build(struct web_machine *web_machine)
{
    pthread_mutex_lock(&web_machine->lock);
    trace_restart(&web_machine->trace);
    pthread_mutex_unlock(&web_machine->lock);
}

void web_machine_add_prediction(struct web_machine *web_machine,
                                const struct prediction *prediction, const double *measured)
{
    if (!trace_is_due(&web_machine->trace, prediction) ||
        pthread_mutex_trylock(&web_machine->lock) != 0)
        return;
    trace_add(&web_machine->trace, prediction, measured);
    pthread_mutex_unlock(&web_machine->lock);
}

void web_machine_mark_alert(struct web_machine *web_machine, const struct alert *alert,
                            struct vec3 at)
{
    pthread_mutex_lock(&web_machine->lock);
    trace_mark(&web_machine->trace, alert, at);
    pthread_mutex_unlock(&web_machine->lock);
}

struct web_state_copy web_state_copy(struct web_state *web_state)
{
    pthread_mutex_lock(&web_state->lock);
    struct web_state_copy copy = {web_state->totals, web_state->beat_host_s,
                                  allocate(web_state->count, sizeof(struct machine_status)), 0};
    for (size_t i = 0; i < web_state->count; i++) {
        struct web_machine *web_machine = web_state->web_machines[i];
        pthread_mutex_lock(&web_machine->lock);
        if (*web_machine->status.name)
            copy.statuses[copy.count++] = web_machine->status;
        pthread_mutex_unlock(&web_machine->lock);
    }
    pthread_mutex_unlock(&web_state->lock);
    return copy;
}

bool web_state_copy_trace(struct web_state *web_state, const char *machine, struct trace *trace)
{
    bool is_found = false;
    pthread_mutex_lock(&web_state->lock);
    for (size_t i = 0; i < web_state->count && !is_found; i++) {
        struct web_machine *web_machine = web_state->web_machines[i];
        pthread_mutex_lock(&web_machine->lock);
        is_found = strcmp(web_machine->status.name, machine) == 0;
        if (is_found)
            *trace = web_machine->trace;
        pthread_mutex_unlock(&web_machine->lock);
    }
    pthread_mutex_unlock(&web_state->lock);
    return is_found;
}
