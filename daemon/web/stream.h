/* One dashboard's server-sent events. */
#pragma once

#include <sys/types.h>

#include "daemon/web/web_state.h"

/* The state of all machines, made at most once a period however many dashboards are open. */
struct overview;

struct overview *overview_create(struct web_state *web_state);
void overview_destroy(struct overview *overview);

struct stream;

/* With a machine, which may be NULL, its trace is sent as well. NULL if that many streams are open.
 */
struct stream *stream_create(struct overview *overview, const char *machine, int most_streams);
void stream_destroy(void *context);

/* Waits until the next event is due. A reader that falls behind skips states; none pile up. */
ssize_t stream_read(void *context, uint64_t position, char *buffer, size_t size);
