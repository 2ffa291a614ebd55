/* The daemon's sockets, and who may use them. With keys, every socket speaks CURVE. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/service/users.h"
#include "proto/wire/link.h"

struct endpoints {
    void *context, *telemetry, *publish, *control, *authentication;
    struct link *peers; /* machines that bind, and that the daemon connects to */
    int peer_count;
    const struct config *config;
    char publish_endpoint[ENDPOINT_SIZE];
    uint64_t refused_keys, ended_connections;
};

/* The configuration must outlive its use here. Close them whether or not this succeeds. */
bool endpoints_open(struct endpoints *endpoints, const struct config *config, struct error *err);
void endpoints_close(struct endpoints *endpoints);

/* Takes new permissions. If a key may no longer read, every reader must connect again. */
void endpoints_reconfigure(struct endpoints *endpoints, const struct config *config);

/* Call it when its socket is readable. */
void endpoints_authenticate(struct endpoints *endpoints);

/* Call it now and then. */
void endpoints_tend(struct endpoints *endpoints);

/* What the sender of a message may do. Without keys it may send and read, and with an unknown key
 * it may do nothing. */
const struct permission *endpoints_permission(const struct endpoints *endpoints,
                                              const zmq_msg_t *message);
bool permission_may_send(const struct permission *permission, const char *machine);

/* Who has made a control request. */
struct asker {
    const char *key;           /* its name; empty without keys */
    char user[USER_NAME_SIZE]; /* without keys; empty if that is not known */
    bool may_read, may_control;
};

struct asker endpoints_asker(const struct endpoints *endpoints, const zmq_msg_t *request);
