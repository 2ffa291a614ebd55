#include "daemon/web/stream.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

static const double period_s = 0.25;

enum { JSON_STYLE = JSON_COMPACT | JSON_REAL_PRECISION(14) };

struct overview {
    struct web_state *web_state;
    pthread_mutex_t lock;
    char *text;
    double made_host_s;
    atomic_int stream_count;
};

struct stream {
    struct overview *overview;
    char machine[MACHINE_NAME_SIZE];
    struct trace trace;
    struct trace_cursor cursor;
    char *event;
    size_t size, sent;
};

struct overview *overview_create(struct web_state *web_state)
{
    struct overview *overview = allocate(1, sizeof *overview);
    overview->web_state = web_state;
    pthread_mutex_init(&overview->lock, NULL);
    return overview;
}

void overview_destroy(struct overview *overview)
{
    free(overview->text);
    free(overview);
}

static char *state_text(struct web_state *web_state)
{
    struct web_state_copy copy = web_state_copy(web_state);
    json_t *state = json_from_totals(&copy.totals);
    json_t *outputs = json_array();
    for (int i = 0; i < OUTPUT_COUNT; i++)
        json_array_append_new(outputs, json_string(output_quantities[i].name));
    json_object_set_new(state, "outputs", outputs);
    json_object_set_new(state, "age_s", json_real(host_now_s() - copy.beat_host_s));
    for (size_t i = 0; i < copy.count; i++)
        json_object_set_new(json_object_get(state, "machines"), copy.statuses[i].name,
                            json_from_status(&copy.statuses[i]));
    char *text = json_dumps(state, JSON_STYLE);
    json_decref(state);
    free(copy.statuses);
    return text;
}

static void next_event(struct stream *stream)
{
    struct overview *overview = stream->overview;
    json_t *news = *stream->machine && web_state_copy_trace(overview->web_state, stream->machine,
                                                            &stream->trace)
                       ? json_from_trace(&stream->trace, &stream->cursor)
                       : json_null();
    char *trace = json_dumps(news, JSON_STYLE | JSON_ENCODE_ANY);
    free(stream->event);

    pthread_mutex_lock(&overview->lock);
    if (!overview->text || host_now_s() - overview->made_host_s > 0.8 * period_s) {
        free(overview->text);
        overview->text = state_text(overview->web_state);
        overview->made_host_s = host_now_s();
    }
    stream->event =
        allocate_text("retry: 1000\ndata: {\"state\":%s,\"trace\":%s}\n\n", overview->text, trace);
    pthread_mutex_unlock(&overview->lock);

    stream->size = strlen(stream->event);
    stream->sent = 0;
    free(trace);
    json_decref(news);
}

struct stream *stream_create(struct overview *overview, const char *machine, int most_streams)
{
    if (++overview->stream_count > most_streams) {
        overview->stream_count--;
        return NULL;
    }
    struct stream *stream = allocate(1, sizeof *stream);
    stream->overview = overview;
    stream->cursor.build_number = ~0U;
    snprintf(stream->machine, sizeof stream->machine, "%s", machine ? machine : "");
    return stream;
}

void stream_destroy(void *context)
{
    struct stream *stream = context;
    stream->overview->stream_count--;
    free(stream->event);
    free(stream);
}

ssize_t stream_read(void *context, uint64_t position, char *buffer, size_t size)
{
    struct stream *stream = context;
    if (stream->sent == stream->size) {
        host_sleep_s(stream->event ? period_s : 0);
        next_event(stream);
    }
    size = size < stream->size - stream->sent ? size : stream->size - stream->sent;
    memcpy(buffer, stream->event + stream->sent, size);
    stream->sent += size;
    return (ssize_t)size;
}
