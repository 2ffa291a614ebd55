/* The daemon's sockets, and who may use them. With keys, every socket speaks CURVE. */
#pragma once

#include "daemon/config.h"
#include "daemon/service/users.h"
#include "proto/wire/link.h"

struct gate {
    void *context, *telemetry, *publish, *control, *authentication;
    struct link *peers; /* machines that bind, and that the daemon connects to */
    int peer_count;
    const struct config *config;
    char publish_endpoint[ENDPOINT_SIZE];
    uint64_t refused_keys, ended_connections;
};

/* The configuration must outlive its use here. Close the gate whether or not this succeeds. */
bool gate_open(struct gate *gate, const struct config *config, struct error *err);
void gate_close(struct gate *gate);

/* Takes new permissions. If a key may no longer read, every reader must connect again. */
void gate_reconfigure(struct gate *gate, const struct config *config);

/* Call it when its socket is readable. */
void gate_authenticate(struct gate *gate);

/* Call it now and then. */
void gate_tend(struct gate *gate);

/* What the sender of a message may do. Without keys it may send and read, and with an unknown key
 * it may do nothing. */
const struct permission *gate_permission(const struct gate *gate, const zmq_msg_t *message);
bool permission_may_send(const struct permission *permission, const char *machine);

/* Who has made a control request. */
struct asker {
    const char *key;           /* its name; empty without keys */
    char user[USER_NAME_SIZE]; /* without keys; empty if that is not known */
    bool may_read, may_control;
};

struct asker gate_asker(const struct gate *gate, const zmq_msg_t *request);
