#include "proto/wire/sockets.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char ipc_scheme[] = "ipc://";

bool host_is_local(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    return strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

bool is_port(const char *text)
{
    char *end = NULL;
    long port = strtol(text, &end, 10);
    return port > 0 && port <= UINT16_MAX && !*end;
}

bool endpoint_check(const char *endpoint, struct error *err)
{
    static const char tcp_scheme[] = "tcp://";
    if (strncmp(endpoint, ipc_scheme, strlen(ipc_scheme)) == 0 && endpoint[strlen(ipc_scheme)])
        return true;
    const char *colon = strrchr(endpoint, ':');
    bool has_host = strncmp(endpoint, tcp_scheme, strlen(tcp_scheme)) == 0 &&
                    colon > endpoint + strlen(tcp_scheme);
    return (has_host && is_port(colon + 1)) ||
           refuse(err, "\"%s\" is not an endpoint such as %s or ipc://PATH", endpoint,
                  DEFAULT_TELEMETRY);
}

bool endpoint_is_local(const char *endpoint)
{
    char host[64];
    bool has_host = sscanf(endpoint, "tcp://[%63[^]]]:", host) == 1 ||
                    sscanf(endpoint, "tcp://%63[^:]:", host) == 1;
    /* After a semicolon comes the real destination; what is before it is only the source. */
    return strncmp(endpoint, ipc_scheme, strlen(ipc_scheme)) == 0 ||
           (has_host && !strchr(endpoint, ';') && host_is_local(host));
}

void socket_set(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof value);
}

/* ZMTP's own heartbeats can abort the process in libzmq 4.3.4. */
void *socket_create(void *context, int type)
{
    void *socket = zmq_socket(context, type);
    socket_set(socket, ZMQ_LINGER, 0);
    socket_set(socket, ZMQ_TCP_KEEPALIVE, 1);
    socket_set(socket, ZMQ_TCP_KEEPALIVE_IDLE, 10);
    socket_set(socket, ZMQ_TCP_KEEPALIVE_INTVL, 5);
    socket_set(socket, ZMQ_TCP_KEEPALIVE_CNT, 3);
    return socket;
}

static bool endpoint_fault(const char *action, const char *endpoint, struct error *err)
{
    int cause = errno;
    if (cause == EINVAL || cause == EPROTONOSUPPORT || cause == ENODEV)
        return refuse(err, "cannot %s \"%s\"; expected an endpoint such as %s", action, endpoint,
                      DEFAULT_TELEMETRY);
    return fail(err, "cannot %s %s: %s", action, endpoint, zmq_strerror(cause));
}

bool socket_bind(void *socket, const char *endpoint, struct error *err)
{
    /* libzmq unlinks whatever is at the path. */
    struct stat status;
    if (strncmp(endpoint, ipc_scheme, strlen(ipc_scheme)) == 0 &&
        lstat(endpoint + strlen(ipc_scheme), &status) == 0 && !S_ISSOCK(status.st_mode))
        return refuse(err, "cannot listen on %s: a file that is not a socket is there", endpoint);
    /* It would take localhost for the name of an interface. */
    static const char localhost[] = "tcp://localhost:";
    char numeric[64];
    if (strncasecmp(endpoint, localhost, strlen(localhost)) == 0) {
        snprintf(numeric, sizeof numeric, "tcp://127.0.0.1:%s", endpoint + strlen(localhost));
        endpoint = numeric;
    }
    socket_set(socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL);
    return zmq_bind(socket, endpoint) == 0 || endpoint_fault("listen on", endpoint, err);
}

bool socket_connect(void *socket, const char *endpoint, struct error *err)
{
    socket_set(socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL);
    return zmq_connect(socket, endpoint) == 0 || endpoint_fault("connect to", endpoint, err);
}

bool socket_wait(void *socket, double timeout_s)
{
    zmq_pollitem_t item = {socket, 0, ZMQ_POLLIN, 0};
    return zmq_poll(&item, 1, (long)ceil(1000 * greater(timeout_s, 0))) > 0;
}

void frames_init(struct frames *frames)
{
    zmq_msg_init(&frames->head);
    zmq_msg_init(&frames->body);
}

void frames_release(struct frames *frames)
{
    zmq_msg_close(&frames->head);
    zmq_msg_close(&frames->body);
}

bool frames_receive(struct frames *frames, void *socket)
{
    if (zmq_msg_recv(&frames->head, socket, ZMQ_DONTWAIT) < 0)
        return false;
    /* A message arrives whole, so the rest never waits. */
    frames->count = 1;
    for (zmq_msg_t *last = &frames->head; zmq_msg_more(last); last = &frames->body)
        frames->count += zmq_msg_recv(&frames->body, socket, 0) >= 0;
    return true;
}

bool frames_topic(struct frames *frames, enum topic *topic, char machine[MACHINE_NAME_SIZE],
                  struct error *err)
{
    if (frames->count != 2)
        return refuse(err, "the message has %d frames; expected a topic and a body", frames->count);
    return topic_read(zmq_msg_data(&frames->head), zmq_msg_size(&frames->head), topic, machine,
                      err);
}

static bool send_frame(void *socket, const void *bytes, size_t size, int flags)
{
    while (zmq_send(socket, bytes, size, flags) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

bool event_send(const struct event *event, void *socket)
{
    char topic[TOPIC_SIZE];
    struct fields_writer body;
    event_encode(event, &body);
    return send_frame(socket, topic, topic_write(topic, event->topic, event->machine),
                      ZMQ_SNDMORE) &&
           send_frame(socket, body.bytes, body.size, 0);
}
