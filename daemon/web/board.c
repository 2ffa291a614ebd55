#include "daemon/web/board.h"

#include <pthread.h>
#include <string.h>

#include "proto/base/memory.h"

struct pin {
    pthread_mutex_t lock;
    struct view view;
    struct trace trace;
};

struct board {
    pthread_mutex_t lock;
    struct pin **pins;
    size_t count, capacity;
    struct totals totals;
    double beat_host_s;
};

struct board *board_create(void)
{
    struct board *board = allocate(1, sizeof *board);
    pthread_mutex_init(&board->lock, NULL);
    return board;
}

void board_destroy(struct board *board)
{
    if (board)
        free(board->pins);
    free(board);
}

struct pin *board_add(struct board *board)
{
    struct pin *pin = allocate(1, sizeof *pin);
    pthread_mutex_init(&pin->lock, NULL);
    pthread_mutex_lock(&board->lock);
    board->pins = make_room(board->pins, &board->capacity, board->count + 1, sizeof(struct pin *));
    board->pins[board->count++] = pin;
    pthread_mutex_unlock(&board->lock);
    return pin;
}

void board_remove(struct board *board, struct pin *pin)
{
    pthread_mutex_lock(&board->lock);
    for (size_t i = 0; i < board->count; i++)
        if (board->pins[i] == pin)
            board->pins[i] = board->pins[--board->count];
    pthread_mutex_unlock(&board->lock);
    free(pin);
}

/* Where a reader holds the lock, these two leave the update to their next turn. */

void board_beat(struct board *board, const struct totals *totals, double host_s)
{
    if (pthread_mutex_trylock(&board->lock) != 0)
        return;
    board->totals = *totals;
    board->beat_host_s = host_s;
    pthread_mutex_unlock(&board->lock);
}

void pin_show(struct pin *pin, const struct machine *machine, double host_s)
{
    if (pthread_mutex_trylock(&pin->lock) != 0)
        return;
    view_fill(&pin->view, machine, host_s);
    pthread_mutex_unlock(&pin->lock);
}

void pin_begin_build(struct pin *pin)
{
    pthread_mutex_lock(&pin->lock);
    trace_restart(&pin->trace);
    pthread_mutex_unlock(&pin->lock);
}

void pin_add_prediction(struct pin *pin, const struct prediction *prediction,
                        const double *measured)
{
    if (!trace_is_due(&pin->trace, prediction) || pthread_mutex_trylock(&pin->lock) != 0)
        return;
    trace_add(&pin->trace, prediction, measured);
    pthread_mutex_unlock(&pin->lock);
}

void pin_mark_alert(struct pin *pin, const struct alert *alert, struct vec3 at)
{
    pthread_mutex_lock(&pin->lock);
    trace_mark(&pin->trace, alert, at);
    pthread_mutex_unlock(&pin->lock);
}

struct board_copy board_copy(struct board *board)
{
    pthread_mutex_lock(&board->lock);
    struct board_copy copy = {board->totals, board->beat_host_s,
                              allocate(board->count, sizeof(struct view)), 0};
    for (size_t i = 0; i < board->count; i++) {
        struct pin *pin = board->pins[i];
        pthread_mutex_lock(&pin->lock);
        if (*pin->view.name)
            copy.views[copy.count++] = pin->view;
        pthread_mutex_unlock(&pin->lock);
    }
    pthread_mutex_unlock(&board->lock);
    return copy;
}

bool board_copy_trace(struct board *board, const char *machine, struct trace *trace)
{
    bool is_found = false;
    pthread_mutex_lock(&board->lock);
    for (size_t i = 0; i < board->count && !is_found; i++) {
        struct pin *pin = board->pins[i];
        pthread_mutex_lock(&pin->lock);
        is_found = strcmp(pin->view.name, machine) == 0;
        if (is_found)
            *trace = pin->trace;
        pthread_mutex_unlock(&pin->lock);
    }
    pthread_mutex_unlock(&board->lock);
    return is_found;
}
