#include "proto/wire/link.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

/* libzmq's own attempts, where it makes them, come sooner. */
static const double retry_s = 0.5;

enum {
    REFUSALS = ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
               ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL
};

bool link_open(struct link *link, void *context, void *socket, const char *endpoint,
               struct error *err)
{
    char address[48];
    snprintf(address, sizeof address, "inproc://events-%p", socket);
    zmq_socket_monitor(socket, address,
                       REFUSALS | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
    *link = (struct link){socket, socket_create(context, ZMQ_PAIR), allocate_text("%s", endpoint)};
    zmq_connect(link->events, address);
    return socket_connect(socket, endpoint, err);
}

void link_close(struct link *link)
{
    if (link->socket) {
        zmq_socket_monitor(link->socket, NULL, 0);
        zmq_close(link->socket);
        zmq_close(link->events);
    }
    free(link->endpoint);
    *link = (struct link){0};
}

void link_tend(struct link *link)
{
    if (!link->socket)
        return;
    struct frames frames;
    frames_init(&frames);
    while (frames_receive(&frames, link->events)) {
        uint16_t event = 0;
        memcpy(&event, zmq_msg_data(&frames.head), sizeof event);
        link->has_met = event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
        link->is_refused = !link->has_met && (link->is_refused || event & REFUSALS);
        link->retry_host_s = link->has_met ? 0 : host_now_s() + retry_s;
    }
    frames_release(&frames);
    /* What has already come would go with the connection. */
    if (link->retry_host_s > 0 && host_now_s() > link->retry_host_s &&
        !socket_wait(link->socket, 0)) {
        zmq_disconnect(link->socket, link->endpoint);
        zmq_connect(link->socket, link->endpoint);
        link->retry_host_s = 0;
    }
}
