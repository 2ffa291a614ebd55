#include "daemon/service/endpoints.h"

#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/service/connections.h"

/* About 25 MB for each reader that falls behind. Past that it loses messages, and holds up nobody.
 */
enum { READER_BACKLOG = 50000 };

/* So many of the largest samples stay under the limit on what a connection may hold. */
enum { SENDER_BACKLOG = MOST_HELD_BYTES / 2 / LARGEST_MESSAGE_BYTES };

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

static const struct permission anybody = {"", "", "*", true, false}, nobody = {"an unknown key"};

static bool has_keys(const struct endpoints *endpoints)
{
    return *endpoints->config->daemon.secret_key;
}

static const struct permission *permission_of(const struct config *config, const char *key)
{
    for (int i = 0; key && i < config->permission_count; i++)
        if (strcmp(config->permissions[i].key, key) == 0)
            return &config->permissions[i];
    return &nobody;
}

const struct permission *endpoints_permission(const struct endpoints *endpoints,
                                              const zmq_msg_t *message)
{
    return has_keys(endpoints) ? permission_of(endpoints->config, zmq_msg_gets(message, "User-Id"))
                               : &anybody;
}

bool permission_may_send(const struct permission *permission, const char *machine)
{
    return permission == &anybody || list_has(permission->may_send, machine) ||
           list_has(permission->may_send, "*");
}

static void *guarded_socket(const struct endpoints *endpoints, int type, const char *domain,
                            int64_t largest_frame)
{
    void *socket = socket_create(endpoints->context, type);
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &largest_frame, sizeof largest_frame);
    if (has_keys(endpoints)) {
        socket_set(socket, ZMQ_CURVE_SERVER, 1);
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, endpoints->config->keys.secret_key, KEY_SIZE);
    }
    zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, domain, strlen(domain));
    return socket;
}

/* It takes every topic, so that a misspelt one is reported rather than never sent. */
static void *telemetry_socket(const struct endpoints *endpoints)
{
    void *socket = guarded_socket(endpoints, ZMQ_SUB, "telemetry", LARGEST_TELEMETRY_FRAME_BYTES);
    socket_set(socket, ZMQ_RCVHWM, SENDER_BACKLOG);
    zmq_setsockopt(socket, ZMQ_SUBSCRIBE, "", 0);
    return socket;
}

static bool connect_to_peers(struct endpoints *endpoints, struct error *err)
{
    const char *list = endpoints->config->daemon.connect;
    endpoints->peers = allocate(strlen(list) / 2 + 1, sizeof *endpoints->peers);
    for (char endpoint[ENDPOINT_SIZE]; list_next(&list, endpoint, sizeof endpoint);)
        if (!link_open(&endpoints->peers[endpoints->peer_count++], endpoints->context,
                       telemetry_socket(endpoints), endpoint, err))
            return false;
    return true;
}

bool endpoints_open(struct endpoints *endpoints, const struct config *config, struct error *err)
{
    const struct daemon_settings *daemon = &config->daemon;
    *endpoints = (struct endpoints){.context = zmq_ctx_new(), .config = config};
    /* A CURVE server with no handler would accept every key. It also stamps each connection. */
    endpoints->authentication = socket_create(endpoints->context, ZMQ_REP);
    zmq_bind(endpoints->authentication, "inproc://zeromq.zap.01");
    endpoints->telemetry = telemetry_socket(endpoints);
    endpoints->publish = guarded_socket(endpoints, ZMQ_PUB, "publish", LARGEST_MESSAGE_BYTES);
    endpoints->control = guarded_socket(endpoints, ZMQ_REP, "control", LARGEST_CONTROL_FRAME_BYTES);
    socket_set(endpoints->publish, ZMQ_SNDHWM, READER_BACKLOG);
    socket_set(endpoints->publish, ZMQ_LINGER, 500);
    socket_set(endpoints->control, ZMQ_RCVHWM, 4);
    size_t size = sizeof endpoints->publish_endpoint;
    return socket_bind(endpoints->publish, daemon->publish, err) &&
           zmq_getsockopt(endpoints->publish, ZMQ_LAST_ENDPOINT, endpoints->publish_endpoint,
                          &size) == 0 &&
           socket_bind(endpoints->control, daemon->control, err) &&
           socket_bind(endpoints->telemetry, daemon->telemetry, err) &&
           connect_to_peers(endpoints, err);
}

void endpoints_close(struct endpoints *endpoints)
{
    for (int i = 0; i < endpoints->peer_count; i++)
        link_close(&endpoints->peers[i]);
    void *sockets[] = {endpoints->telemetry, endpoints->publish, endpoints->control,
                       endpoints->authentication};
    for (int i = 0; i < COUNT_OF(sockets); i++)
        if (sockets[i])
            zmq_close(sockets[i]);
    if (endpoints->context)
        zmq_ctx_term(endpoints->context);
    free(endpoints->peers);
}

void endpoints_reconfigure(struct endpoints *endpoints, const struct config *config)
{
    bool has_lost_reader = false;
    for (int i = 0; i < endpoints->config->permission_count; i++) {
        const struct permission *before = &endpoints->config->permissions[i];
        has_lost_reader |= before->may_read && !permission_of(config, before->key)->may_read;
    }
    endpoints->config = config;
    if (!has_lost_reader)
        return;
    /* The port is given up by ZeroMQ's own thread, a moment later. */
    struct error err;
    zmq_unbind(endpoints->publish, endpoints->publish_endpoint);
    for (int attempt = 0; attempt < 100; attempt++) {
        host_sleep_s(0.005);
        if (socket_bind(endpoints->publish, endpoints->publish_endpoint, &err))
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

void endpoints_authenticate(struct endpoints *endpoints)
{
    static struct log_limit limit;
    char frames[ZAP_FRAMES + 1][ZAP_FRAME_SIZE] = {0};
    int sizes[ZAP_FRAMES + 1] = {0};
    int more = 1;
    for (int i = 0; more; i += i < ZAP_FRAMES) {
        sizes[i] = zmq_recv(endpoints->authentication, frames[i], ZAP_FRAME_SIZE - 1, ZMQ_DONTWAIT);
        if (sizes[i] < 0)
            return;
        zmq_getsockopt(endpoints->authentication, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
    }
    char key[KEY_SIZE] = "";
    if (sizes[ZAP_KEY] == KEY_BYTES)
        zmq_z85_encode(key, (const uint8_t *)frames[ZAP_KEY], KEY_BYTES);
    bool is_allowed = !has_keys(endpoints) ||
                      may_connect(permission_of(endpoints->config, key), frames[ZAP_DOMAIN]);
    if (!is_allowed) {
        endpoints->refused_keys++;
        log_limited(&limit, LOG_WARNING, "refused the key %s from %s on the %s socket", key,
                    frames[ZAP_ADDRESS], frames[ZAP_DOMAIN]);
    }
    const char *reply[] = {"1.0", frames[ZAP_REQUEST], is_allowed ? "200" : "400", "", key};
    for (int i = 0; i < COUNT_OF(reply); i++)
        zmq_send(endpoints->authentication, reply[i], strlen(reply[i]), ZMQ_SNDMORE);
    /* A property is its name and its value, with sizes of one byte and of four. */
    enum { STAMP_DIGITS = 20 };
    char property[64];
    int size = snprintf(property, sizeof property, "%c" STAMP_PROPERTY "%c%c%c%c%0*llu",
                        (int)strlen(STAMP_PROPERTY), 0, 0, 0, STAMP_DIGITS, STAMP_DIGITS,
                        (unsigned long long)connection_stamp());
    zmq_send(endpoints->authentication, property, (size_t)size, 0);
}

void endpoints_tend(struct endpoints *endpoints)
{
    static struct log_limit limit;
    for (int i = 0; i < endpoints->peer_count; i++)
        link_tend(&endpoints->peers[i]);
    /* Only a call on it makes a socket let go of the readers that have left. */
    socket_wait(endpoints->publish, 0);
    if (endpoints->ended_connections < connections_ended())
        log_limited(&limit, LOG_WARNING,
                    "ended a connection whose message had passed %d MiB and not finished",
                    MOST_HELD_BYTES >> 20);
    endpoints->ended_connections = connections_ended();
}

/* The connection must still be there afterwards, or the user might be that of the next one. */
struct asker endpoints_asker(const struct endpoints *endpoints, const zmq_msg_t *request)
{
    const struct permission *permission = endpoints_permission(endpoints, request);
    struct asker asker = {permission->name, "", permission->may_read, permission->may_control};
    uint64_t connection = connection_note_message(request);
    struct user user;
    if (!has_keys(endpoints) && user_of_peer(connection_descriptor(connection), &user) &&
        connection_descriptor(connection) >= 0) {
        memcpy(asker.user, user.name, sizeof asker.user);
        asker.may_control = user_is_trusted(&user, endpoints->config->daemon.control_group);
    }
    return asker;
}
