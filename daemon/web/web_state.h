/* Where the tick's thread posts what the HTTP thread shows. Its locks are held only to copy. */
#pragma once

#include "daemon/web/status.h"
#include "daemon/web/trace.h"
#include "twin/machine/machine.h"

struct web_state;

/* One machine's place on it. */
struct web_machine;

struct web_state *web_state_create(void);
void web_state_destroy(struct web_state *web_state);

/* For the tick's thread. */
struct web_machine *web_state_add(struct web_state *web_state);
void web_state_remove(struct web_state *web_state, struct web_machine *web_machine);
void web_state_beat(struct web_state *web_state, const struct totals *totals, double host_s);
void web_machine_show(struct web_machine *web_machine, const struct machine *machine,
                      double host_s);
void web_machine_begin_build(struct web_machine *web_machine);
void web_machine_add_prediction(struct web_machine *web_machine,
                                const struct prediction *prediction, const double *measured);
void web_machine_mark_alert(struct web_machine *web_machine, const struct alert *alert,
                            struct vec3 at);

/* For any other. */
struct web_state_copy {
    struct totals totals;
    double beat_host_s;
    struct machine_status *statuses; /* the caller frees them */
    size_t count;
};

struct web_state_copy web_state_copy(struct web_state *web_state);
bool web_state_copy_trace(struct web_state *web_state, const char *machine, struct trace *trace);
