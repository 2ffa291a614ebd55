/* Where the tick's thread posts what the HTTP thread shows. Its locks are held only to copy. */
#pragma once

#include "daemon/service/view.h"
#include "daemon/web/trace.h"

struct board;

/* One machine's place on it. */
struct pin;

struct board *board_create(void);
void board_destroy(struct board *board);

/* For the tick's thread. */
struct pin *board_add(struct board *board);
void board_remove(struct board *board, struct pin *pin);
void board_beat(struct board *board, const struct totals *totals, double host_s);
void pin_show(struct pin *pin, const struct machine *machine, double host_s);
void pin_begin_build(struct pin *pin);
void pin_add_prediction(struct pin *pin, const struct prediction *prediction,
                        const double *measured);
void pin_mark_alert(struct pin *pin, const struct alert *alert, struct vec3 at);

/* For any other. */
struct board_copy {
    struct totals totals;
    double beat_host_s;
    struct view *views; /* the caller frees them */
    size_t count;
};

struct board_copy board_copy(struct board *board);
bool board_copy_trace(struct board *board, const char *machine, struct trace *trace);
