/* ZeroMQ sockets, set up as all of the programs need them. */
#pragma once

#include <zmq.h>

#include "proto/wire/messages.h"

#define DEFAULT_TELEMETRY "tcp://127.0.0.1:7701"
#define DEFAULT_PUBLISH "tcp://127.0.0.1:7702"
#define DEFAULT_CONTROL "tcp://127.0.0.1:7703"

/* Their form alone. libzmq would take a port of 77o1 for 77. */
bool is_port(const char *text);
bool endpoint_check(const char *endpoint, struct error *err);

/* By the text alone: a name other than localhost may resolve to anything. */
bool host_is_local(const char *host);
bool endpoint_is_local(const char *endpoint);

/* It does not linger when it is closed, and it finds dead peers by TCP keepalive. */
void *socket_create(void *context, int type);
void socket_set(void *socket, int option, int value);
bool socket_bind(void *socket, const char *endpoint, struct error *err);
bool socket_connect(void *socket, const char *endpoint, struct error *err);

/* False if nothing came in time, or a signal did. */
bool socket_wait(void *socket, double timeout_s);

/* The first two frames of a message, and how many it had. */
struct frames {
    zmq_msg_t head, body;
    int count;
};

void frames_init(struct frames *frames);
void frames_release(struct frames *frames);

/* False if no message is waiting. */
bool frames_receive(struct frames *frames, void *socket);

/* Checks that they are a topic and a body. */
bool frames_topic(struct frames *frames, enum topic *topic, char machine[MACHINE_NAME_SIZE],
                  struct error *err);

/* False if the socket's time-out passed first. */
bool event_send(const struct event *event, void *socket);
