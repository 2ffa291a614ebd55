/* A socket that connects to one endpoint, and stays connected. libzmq gives up for good once its
 * key has been refused, or it has been sent a frame that is too large. */
#pragma once

#include "proto/wire/sockets.h"

/* All zero is closed. */
struct link {
    void *socket, *events;
    char *endpoint;
    bool has_met;        /* the latest handshake succeeded */
    bool is_refused;     /* it failed, as it does for a wrong key */
    double retry_host_s; /* 0 unless the connection has been lost */
};

/* It takes the socket. Close it whether or not this succeeds. */
bool link_open(struct link *link, void *context, void *socket, const char *endpoint,
               struct error *err);
void link_close(struct link *link);

/* Call it a few times a second. */
void link_tend(struct link *link);
