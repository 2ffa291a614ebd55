/* The daemon's sockets, and who may use them. With keys, every socket speaks CURVE. */
#pragma once

#include "daemon/config.h"
#include "proto/wire/sockets.h"

/* A machine that binds, and that the daemon connects to. */
struct peer {
    char endpoint[ENDPOINT_SIZE];
    void *socket, *disconnections;
    double reconnect_host_s; /* 0 unless it has lost its connection */
};

struct gate {
    void *context, *telemetry, *publish, *control, *authentication;
    struct peer *peers;
    int peer_count;
    const struct config *config;
    char publish_endpoint[ENDPOINT_SIZE];
    uint64_t refused_keys;
};

/* The configuration must outlive its use here. Close the gate whether or not this succeeds. */
bool gate_open(struct gate *gate, const struct config *config, struct error *err);
void gate_close(struct gate *gate);

/* Takes new permissions. If a key may no longer read, every reader must connect again. */
void gate_reconfigure(struct gate *gate, const struct config *config);

/* Call these when their sockets are readable, and the last now and then. */
void gate_authenticate(struct gate *gate);
void gate_note_disconnection(struct peer *peer, double host_s);
void gate_reconnect(struct gate *gate, double host_s);

/* What the sender of a message may do. Without keys that is everything, and with an unknown key,
 * nothing. */
const struct permission *gate_permission(const struct gate *gate, const zmq_msg_t *message);
bool permission_may_send(const struct permission *permission, const char *machine);
