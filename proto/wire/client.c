#include "proto/wire/client.h"

#include <linux/sockios.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "proto/wire/keys.h"
#include "proto/wire/packed_path.h"

static const double default_patience_s = 5;

static double patience_s(const struct client *client)
{
    return client->patience_s > 0 ? client->patience_s : default_patience_s;
}

/* A daemon that is busy gets longer than one that is absent. */
static double sending_patience_s(const struct client *client)
{
    return 6 * patience_s(client);
}

static const char *or_default(const char *endpoint, const char *fallback)
{
    return endpoint ? endpoint : fallback;
}

static void *open_socket(struct client *client, int type)
{
    if (!client->context)
        client->context = zmq_ctx_new();
    return socket_create(client->context, type);
}

static bool use_keys(const struct client *client, void *socket, struct error *err)
{
    struct key_pair pair;
    char server_key[KEY_SIZE];
    if (!client->key_path != !client->server_key)
        return refuse(err, "--key and --server-key go together");
    if (client->key_path) {
        if (!key_pair_read(client->key_path, &pair, err) ||
            !public_key_read(client->server_key, server_key, err))
            return false;
        zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, server_key, KEY_SIZE);
        zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, pair.public_key, KEY_SIZE);
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, pair.secret_key, KEY_SIZE);
    }
    return true;
}

/* It takes the socket. */
static bool connect_to(const struct client *client, struct link *link, void *socket,
                       const char *endpoint, struct error *err)
{
    if (use_keys(client, socket, err))
        return link_open(link, client->context, socket, endpoint, err);
    zmq_close(socket);
    return false;
}

/* Over ipc://, a busy receiver discards what it has not yet read when the sender hangs up. */
static void hang_up_once_read(struct client *client)
{
    int unread = 0;
    for (double until_s = host_now_s() + sending_patience_s(client);
         ioctl(client->connection, SIOCOUTQ, &unread) == 0 && unread > 0 &&
         host_now_s() < until_s &&
         poll(&(struct pollfd){client->connection, POLLRDHUP}, 1, 1) == 0;)
        continue;
    close(client->connection);
    client->connection = 0;
}

void client_release(struct client *client)
{
    link_close(&client->telemetry);
    link_close(&client->subscription);
    while (client->context && zmq_ctx_term(client->context) < 0 && errno == EINTR)
        continue;
    if (client->connection > 0)
        hang_up_once_read(client);
    client->context = NULL;
}

bool client_tend(struct client *client)
{
    link_tend(&client->telemetry);
    link_tend(&client->subscription);
    const struct link *link =
        client->telemetry.is_refused ? &client->telemetry : &client->subscription;
    if (link->is_refused && !client->was_refused)
        log_line(LOG_ERR,
                 "the daemon at %s refuses the connection; check the keys and their rights",
                 link->endpoint);
    else if (!link->is_refused && client->was_refused)
        log_line(LOG_NOTICE, "the daemon takes the connection again");
    client->was_refused = link->is_refused;
    return !link->is_refused;
}

static bool nobody_at(const char *endpoint, struct error *err)
{
    return fail(err, "no answer from %s; is meltwind running there, and does it allow this key?",
                endpoint);
}

/* An XPUB socket reads a 1 when the daemon subscribes, and a 0 when it goes. */
static void read_subscription(struct client *client, bool *is_subscribed)
{
    zmq_msg_t message;
    zmq_msg_init(&message);
    if (zmq_msg_recv(&message, client->telemetry.socket, ZMQ_DONTWAIT) > 0)
        *is_subscribed = *(const char *)zmq_msg_data(&message) == 1;
    if (*is_subscribed && client->connection == 0)
        client->connection = dup(zmq_msg_get(&message, ZMQ_SRCFD));
    zmq_msg_close(&message);
}

bool client_open_telemetry(struct client *client, struct error *err)
{
    const char *endpoint = or_default(client->telemetry_endpoint, DEFAULT_TELEMETRY);
    void *socket = open_socket(client, client->is_lossy ? ZMQ_PUB : ZMQ_XPUB);
    socket_set(socket, ZMQ_IMMEDIATE, 1); /* nothing is queued for a daemon that has gone */
    if (client->is_lossy)
        return connect_to(client, &client->telemetry, socket, endpoint, err);
    socket_set(socket, ZMQ_XPUB_NODROP, 1);
    socket_set(socket, ZMQ_SNDTIMEO, (int)(1000 * sending_patience_s(client)));
    bool is_subscribed = false;
    if (!connect_to(client, &client->telemetry, socket, endpoint, err))
        return false;
    for (double until_s = host_now_s() + patience_s(client);
         !is_subscribed && host_now_s() < until_s;)
        if (socket_wait(socket, until_s - host_now_s()))
            read_subscription(client, &is_subscribed);
    return is_subscribed || nobody_at(endpoint, err);
}

static bool check_daemon_stays(struct client *client, struct error *err)
{
    bool is_subscribed = true;
    if (!client->is_lossy)
        read_subscription(client, &is_subscribed);
    return is_subscribed || fail(err, "the daemon at %s has gone",
                                 or_default(client->telemetry_endpoint, DEFAULT_TELEMETRY));
}

bool client_send(struct client *client, const char *machine, const struct telemetry *telemetry,
                 struct error *err)
{
    struct event event = {TOPIC_TELEMETRY, machine, .telemetry = telemetry};
    return (client->telemetry.socket || client_open_telemetry(client, err)) &&
           check_daemon_stays(client, err) &&
           (event_send(&event, client->telemetry.socket) ||
            fail(err, "the daemon has stopped taking telemetry"));
}

bool client_finish_sending(struct client *client, struct error *err)
{
    if (!client->telemetry.socket)
        return true;
    bool ok = check_daemon_stays(client, err);
    socket_set(client->telemetry.socket, ZMQ_LINGER,
               ok ? (int)(1000 * sending_patience_s(client)) : 0);
    return ok;
}

bool client_subscribe(struct client *client, enum topic topic, const char *machine,
                      struct error *err)
{
    bool is_new = !client->subscription.socket;
    void *socket = is_new ? open_socket(client, ZMQ_SUB) : client->subscription.socket;
    socket_set(socket, ZMQ_RCVHWM, 100000);
    for (enum topic kind = TOPIC_PREDICTION; kind < TOPIC_COUNT; kind++) {
        char prefix[TOPIC_SIZE];
        size_t length = topic_write(prefix, kind, machine ? machine : "") - !machine;
        if (topic == kind || topic == TOPIC_COUNT)
            zmq_setsockopt(socket, ZMQ_SUBSCRIBE, prefix, length);
    }
    return !is_new || connect_to(client, &client->subscription, socket,
                                 or_default(client->publish_endpoint, DEFAULT_PUBLISH), err);
}

bool client_await_publisher(struct client *client, struct error *err)
{
    struct link *link = &client->subscription;
    for (double until_s = host_now_s() + patience_s(client);
         !link->has_met && host_now_s() < until_s;) {
        socket_wait(link->events, lesser(until_s - host_now_s(), 0.2));
        link_tend(link);
    }
    bool has_met = link->has_met;
    /* The subscriptions follow the handshake, and nothing acknowledges them. */
    host_sleep_s(has_met ? 0.05 : 0);
    return has_met || nobody_at(or_default(client->publish_endpoint, DEFAULT_PUBLISH), err);
}

bool client_receive(struct client *client, double timeout_s, struct received *received)
{
    struct frames frames;
    struct error unused;
    void *socket = client->subscription.socket;
    frames_init(&frames);
    bool ok = (frames_receive(&frames, socket) ||
               (socket_wait(socket, timeout_s) && frames_receive(&frames, socket))) &&
              frames_topic(&frames, &received->topic, received->machine, &unused) &&
              (received->body =
                   json_from_body(zmq_msg_data(&frames.body), zmq_msg_size(&frames.body), &unused));
    frames_release(&frames);
    return ok;
}

static json_t *exchange(struct client *client, void *socket, const char *text,
                        const struct path *path, struct error *err)
{
    const char *endpoint = or_default(client->control_endpoint, DEFAULT_CONTROL);
    if (!use_keys(client, socket, err) || !socket_connect(socket, endpoint, err))
        return NULL;
    struct frames frames;
    frames_init(&frames);
    json_t *reply = NULL;
    if (zmq_send(socket, text, strlen(text), ZMQ_DONTWAIT | (path ? ZMQ_SNDMORE : 0)) >= 0 &&
        (!path || zmq_send(socket, path->points, packed_path_size(path), ZMQ_DONTWAIT) >= 0) &&
        socket_wait(socket, patience_s(client)) && frames_receive(&frames, socket))
        reply = json_loadb(zmq_msg_data(&frames.head), zmq_msg_size(&frames.head), 0, NULL);
    frames_release(&frames);
    if (!reply)
        nobody_at(endpoint, err);
    return reply;
}

json_t *client_request(struct client *client, json_t *request, const struct path *path,
                       struct error *err)
{
    char *text = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    if (!text) {
        error_set(err, true, "the request holds text that is not UTF-8");
        return NULL;
    }
    void *socket = open_socket(client, ZMQ_REQ);
    json_t *reply = exchange(client, socket, text, path, err);
    zmq_close(socket);
    free(text);
    if (!json_object_get(reply, "error"))
        return reply;
    error_set(err, true, "%s", json_text_at(reply, "error"));
    json_decref(reply);
    return NULL;
}
