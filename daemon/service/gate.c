#include "daemon/service/gate.h"

#include <string.h>

#include "proto/base/clock.h"
#include "proto/base/log.h"
#include "proto/base/memory.h"

/* About 25 MB for each reader that falls behind. Past that it loses messages, and holds up nobody.
 */
enum { READER_BACKLOG = 50000 };

/* Past this libzmq hangs up without a word. It is far above the limit on telemetry, so that a
 * sender who adds a camera's frame is told why that is dropped. */
enum { LARGEST_TELEMETRY_FRAME_BYTES = 4 << 20, LARGEST_CONTROL_FRAME_BYTES = 16 << 20 };

enum {
    ZAP_VERSION,
    ZAP_REQUEST,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_IDENTITY,
    ZAP_MECHANISM,
    ZAP_KEY,
    ZAP_FRAMES
};
enum { KEY_BYTES = 32, ZAP_FRAME_SIZE = 256 };

static const struct permission anybody = {"", "", "*", true, true}, nobody = {"an unknown key"};

static bool has_keys(const struct gate *gate)
{
    return gate->authentication != NULL;
}

static const struct permission *permission_of(const struct config *config, const char *key)
{
    for (int i = 0; key && i < config->permission_count; i++)
        if (strcmp(config->permissions[i].key, key) == 0)
            return &config->permissions[i];
    return &nobody;
}

const struct permission *gate_permission(const struct gate *gate, const zmq_msg_t *message)
{
    return has_keys(gate) ? permission_of(gate->config, zmq_msg_gets(message, "User-Id"))
                          : &anybody;
}

bool permission_may_send(const struct permission *permission, const char *machine)
{
    return permission == &anybody || list_has(permission->may_send, machine) ||
           list_has(permission->may_send, "*");
}

static void *guarded_socket(const struct gate *gate, int type, const char *domain,
                            int64_t largest_frame)
{
    void *socket = socket_create(gate->context, type);
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest_frame, sizeof largest_frame);
    if (has_keys(gate)) {
        socket_set(socket, ZMQ_CURVE_SERVER, 1);
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, gate->config->keys.secret_key, KEY_SIZE);
        zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, domain, strlen(domain));
    }
    return socket;
}

/* It takes every topic, so that a misspelt one is reported rather than never sent. */
static void *telemetry_socket(const struct gate *gate)
{
    void *socket = guarded_socket(gate, ZMQ_SUB, "telemetry", LARGEST_TELEMETRY_FRAME_BYTES);
    zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "", 0);
    return socket;
}

static bool connect_to_peers(struct gate *gate, struct error *err)
{
    const char *list = gate->config->daemon.connect;
    gate->peers = allocate(strlen(list) / 2 + 1, sizeof *gate->peers);
    for (struct peer *peer = gate->peers; list_next(&list, peer->endpoint, ENDPOINT_SIZE); peer++) {
        gate->peer_count++;
        peer->socket = telemetry_socket(gate);
        peer->disconnections = socket_monitor(
            gate->context, peer->socket, ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
        if (!socket_connect(peer->socket, peer->endpoint, err))
            return false;
    }
    return true;
}

bool gate_open(struct gate *gate, const struct config *config, struct error *err)
{
    const struct daemon_settings *daemon = &config->daemon;
    *gate = (struct gate){.context = zmq_ctx_new(), .config = config};
    /* A CURVE server with no handler would accept every key. */
    if (*daemon->secret_key) {
        gate->authentication = socket_create(gate->context, ZMQ_REP);
        zmq_bind(gate->authentication, "inproc://zeromq.zap.01");
    }
    gate->telemetry = telemetry_socket(gate);
    gate->publish = guarded_socket(gate, ZMQ_PUB, "publish", LARGEST_MESSAGE_BYTES);
    gate->control = guarded_socket(gate, ZMQ_REP, "control", LARGEST_CONTROL_FRAME_BYTES);
    socket_set(gate->publish, ZMQ_SNDHWM, READER_BACKLOG);
    socket_set(gate->publish, ZMQ_LINGER, 500);
    socket_set(gate->control, ZMQ_RCVHWM, 4);
    size_t size = sizeof gate->publish_endpoint;
    return socket_bind(gate->publish, daemon->publish, err) &&
           zmq_getsockopt(gate->publish, ZMQ_LAST_ENDPOINT, gate->publish_endpoint, &size) == 0 &&
           socket_bind(gate->control, daemon->control, err) &&
           socket_bind(gate->telemetry, daemon->telemetry, err) && connect_to_peers(gate, err);
}

void gate_close(struct gate *gate)
{
    for (struct peer *peer = gate->peers; peer < gate->peers + gate->peer_count; peer++) {
        zmq_socket_monitor(peer->socket, NULL, 0);
        zmq_close(peer->socket);
        zmq_close(peer->disconnections);
    }
    void *sockets[] = {gate->telemetry, gate->publish, gate->control, gate->authentication};
    for (int i = 0; i < COUNT_OF(sockets); i++)
        if (sockets[i])
            zmq_close(sockets[i]);
    if (gate->context)
        zmq_ctx_term(gate->context);
    free(gate->peers);
}

void gate_reconfigure(struct gate *gate, const struct config *config)
{
    bool has_lost_reader = false;
    for (int i = 0; i < gate->config->permission_count; i++) {
        const struct permission *before = &gate->config->permissions[i];
        has_lost_reader |= before->may_read && !permission_of(config, before->key)->may_read;
    }
    gate->config = config;
    if (!has_lost_reader)
        return;
    /* The port is given up by ZeroMQ's own thread, a moment later. */
    struct error err;
    zmq_unbind(gate->publish, gate->publish_endpoint);
    for (int attempt = 0; attempt < 100; attempt++) {
        host_sleep_s(0.005);
        if (socket_bind(gate->publish, gate->publish_endpoint, &err))
            return;
    }
    log_line(LOG_CRIT, "%s", err.text);
}

static bool may_connect(const struct permission *permission, const char *domain)
{
    if (strcmp(domain, "telemetry") == 0)
        return *permission->may_send != '\0';
    return permission->may_read || (permission->may_control && strcmp(domain, "control") == 0);
}

void gate_authenticate(struct gate *gate)
{
    static struct log_limit limit;
    char frames[ZAP_FRAMES + 1][ZAP_FRAME_SIZE] = {0};
    int sizes[ZAP_FRAMES + 1] = {0};
    int more = 1;
    for (int i = 0; more; i += i < ZAP_FRAMES) {
        sizes[i] = zmq_recv(gate->authentication, frames[i], ZAP_FRAME_SIZE - 1, ZMQ_DONTWAIT);
        if (sizes[i] < 0)
            return;
        zmq_getsockopt(gate->authentication, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
    }
    char key[KEY_SIZE] = "";
    if (sizes[ZAP_KEY] == KEY_BYTES)
        zmq_z85_encode(key, (const uint8_t *)frames[ZAP_KEY], KEY_BYTES);
    bool is_allowed = may_connect(permission_of(gate->config, key), frames[ZAP_DOMAIN]);
    if (!is_allowed) {
        gate->refused_keys++;
        log_limited(&limit, LOG_WARNING, "refused the key %s from %s on the %s socket", key,
                    frames[ZAP_ADDRESS], frames[ZAP_DOMAIN]);
    }
    const char *reply[] = {"1.0", frames[ZAP_REQUEST], is_allowed ? "200" : "400", "", key, ""};
    for (int i = 0; i < COUNT_OF(reply); i++)
        zmq_send(gate->authentication, reply[i], strlen(reply[i]),
                 i + 1 < COUNT_OF(reply) ? ZMQ_SNDMORE : 0);
}

/* libzmq reconnects by itself, except after a frame that is too large. */
void gate_note_disconnection(struct peer *peer, double host_s)
{
    struct frames frames;
    frames_init(&frames);
    while (frames_receive(&frames, peer->disconnections)) {
        uint16_t event = 0;
        memcpy(&event, zmq_msg_data(&frames.head), sizeof event);
        peer->reconnect_host_s = event == ZMQ_EVENT_DISCONNECTED ? host_s + 0.3 : 0;
    }
    frames_release(&frames);
}

void gate_reconnect(struct gate *gate, double host_s)
{
    for (struct peer *peer = gate->peers; peer < gate->peers + gate->peer_count; peer++)
        if (peer->reconnect_host_s > 0 && host_s > peer->reconnect_host_s &&
            !socket_wait(peer->socket, 0)) {
            zmq_disconnect(peer->socket, peer->endpoint);
            zmq_connect(peer->socket, peer->endpoint);
            peer->reconnect_host_s = 0;
        }
}
