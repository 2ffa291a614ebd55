/* MQTT: JSON telemetry from PREFIX/telemetry/MACHINE, and all that the daemon publishes to
 * PREFIX/KIND/MACHINE. One thread drives both sides. */
#include <mosquitto.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "bridge/bridge.h"
#include "bridge/fine_clock.h"
#include "bridge/json_telemetry.h"
#include "proto/files/disk.h"
#include "proto/setpoint.h"

enum { KEEPALIVE_S = 5, MOST_MACHINES = 1024, MOST_HELD_ALERTS = 1000, TURN_MS = 100 };

static const double retry_s = 1;

struct known_machine {
    char name[MACHINE_NAME_SIZE];
    struct clock_reader clock;
    struct fine_clock fine_clock;
    uint64_t seq;
    double forwarded_t_s;
};

struct relay {
    const struct bridge_config *config;
    struct mosquitto *broker;
    struct client client;
    char *status_topic, *telemetry_filter;
    int port;
    bool is_connected, has_failed; /* in this attempt */
    bool is_subscribed, said_online;
    double subscribe_host_s; /* when to ask again; 0 unless the broker has refused */
    char complaint[256];     /* the library's first, since this attempt began */
    struct known_machine machines[MOST_MACHINES];
    int machine_count;
    json_t *held_alerts; /* from while the broker was away */
    struct log_limit log;
};

/* Past the limit the names take turns, which costs them only their place in the day. */
static struct known_machine *machine_named(struct relay *relay, const char *name)
{
    for (int i = 0; i < relay->machine_count && i < MOST_MACHINES; i++)
        if (strcmp(relay->machines[i].name, name) == 0)
            return &relay->machines[i];
    relay->machine_count -= relay->machine_count == 2 * MOST_MACHINES ? MOST_MACHINES : 0;
    struct known_machine *machine = &relay->machines[relay->machine_count++ % MOST_MACHINES];
    *machine = (struct known_machine){.clock = {(enum date_order)relay->config->mapping.dates},
                                      .forwarded_t_s = NAN};
    snprintf(machine->name, sizeof machine->name, "%s", name);
    return machine;
}

static bool relay_sample(struct relay *relay, const char *name,
                         const struct mosquitto_message *message, struct error *err)
{
    struct known_machine *machine = machine_named(relay, name);
    struct telemetry telemetry;
    if (!telemetry_from_json(message->payload, (size_t)message->payloadlen, &relay->config->mapping,
                             unix_now_s(), &machine->clock, &telemetry, err))
        return false;
    /* A sample that comes twice must still look so to the daemon. */
    if (!telemetry.has_seq || telemetry.seq != machine->seq ||
        machine->fine_clock.stamp_host_s == 0 ||
        telemetry.sample.input[T_S] != machine->fine_clock.stamp_s)
        fine_clock_refine(&machine->fine_clock, &telemetry.sample, host_now_s());
    machine->seq = telemetry.seq;
    return client_send(&relay->client, name, &telemetry, err);
}

/* A retained sample is an old one. */
static void on_message(struct mosquitto *broker, void *context,
                       const struct mosquitto_message *message)
{
    struct relay *relay = context;
    const char *slash = strrchr(message->topic, '/');
    const char *name = slash ? slash + 1 : "";
    struct error err;
    if (message->retain)
        return;
    if (!machine_name_check(name, strlen(name), &err))
        log_limited(&relay->log, LOG_WARNING, "dropped a message: %s", err.text);
    else if (!relay_sample(relay, name, message, &err))
        log_limited(&relay->log, LOG_WARNING, "dropped a message from %s: %s", name, err.text);
}

/* Only alerts are worth delivering late. A setpoint is never queued, repeated or retained. */
static void publish(struct relay *relay, enum topic kind, const char *machine, const json_t *body)
{
    char *topic = allocate_text("%s/%s/%s", relay->config->mqtt.prefix, topic_names[kind], machine);
    char *text = json_dumps(body, JSON_COMPACT | JSON_REAL_PRECISION(16));
    if (text)
        mosquitto_publish(relay->broker, NULL, topic, (int)strlen(text), text, kind == TOPIC_ALERT,
                          false);
    free(text);
    free(topic);
}

static void publish_status(struct relay *relay, bool is_online)
{
    const char *status = is_online ? "online" : "offline";
    mosquitto_publish(relay->broker, NULL, relay->status_topic, (int)strlen(status), status, 1,
                      true);
    relay->said_online = is_online;
}

/* A refusal shows only as a quality of service that does not exist. */
static void on_subscribe(struct mosquitto *broker, void *context, int id, int count,
                         const int *granted)
{
    enum { REFUSED = 0x80 };
    struct relay *relay = context;
    relay->is_subscribed = count > 0 && *granted < REFUSED;
    relay->subscribe_host_s = relay->is_subscribed ? 0 : host_now_s() + retry_s;
    if (!relay->is_subscribed)
        log_limited(&relay->log, LOG_ERR, "the broker refused the subscription to %s",
                    relay->telemetry_filter);
}

static void on_connect(struct mosquitto *broker, void *context, int refusal)
{
    struct relay *relay = context;
    relay->is_connected = refusal == 0;
    if (refusal) {
        relay->has_failed = true;
        log_limited(&relay->log, LOG_ERR, "the broker refused the connection: %s",
                    mosquitto_connack_string(refusal));
        return;
    }
    log_line(LOG_INFO, "connected to the broker at %s", relay->config->mqtt.host);
    mosquitto_subscribe(broker, NULL, relay->telemetry_filter, 0);
    relay->is_subscribed = relay->said_online = false;
    relay->subscribe_host_s = 0;
    size_t index = 0;
    const json_t *held = NULL;
    json_array_foreach (relay->held_alerts, index, held)
        publish(relay, TOPIC_ALERT, json_text_at(held, "machine"), json_object_get(held, "body"));
    json_array_clear(relay->held_alerts);
}

/* Only the library's log says what was wrong with a certificate. */
static void on_log(struct mosquitto *broker, void *context, int level, const char *text)
{
    struct relay *relay = context;
    if (level == MOSQ_LOG_ERR && !*relay->complaint)
        snprintf(relay->complaint, sizeof relay->complaint, "%s", text);
}

/* The library may tell of one failure twice. */
static void fail_attempt(struct relay *relay, int cause)
{
    const char *reason = cause == MOSQ_ERR_KEEPALIVE ? "no answer" : mosquitto_strerror(cause);
    if (!relay->has_failed)
        log_limited(&relay->log, LOG_WARNING, "%s the broker at %s, port %d: %s",
                    relay->is_connected ? "lost" : "cannot reach", relay->config->mqtt.host,
                    relay->port, *relay->complaint ? relay->complaint : reason);
    relay->has_failed = true;
    relay->is_connected = false;
}

static void on_disconnect(struct mosquitto *broker, void *context, int cause)
{
    fail_attempt(context, cause);
}

/* A machine that this bridge has never heard is judged by whoever does. */
static bool is_past_its_time(struct relay *relay, const struct received *message)
{
    const struct fine_clock *clock = &machine_named(relay, message->machine)->fine_clock;
    struct setpoint setpoint = setpoint_from_json(message->body);
    return setpoint.is_armed && clock->stamp_host_s > 0 &&
           !(setpoint_life_left_s(&setpoint, fine_clock_now_s(clock, host_now_s()), 0) > 0);
}

static void forward(struct relay *relay, const struct received *message)
{
    if (message->topic == TOPIC_ALERT && !relay->is_connected &&
        json_array_size(relay->held_alerts) < MOST_HELD_ALERTS)
        json_array_append_new(relay->held_alerts, json_pack("{ss sO}", "machine", message->machine,
                                                            "body", message->body));
    /* With bytes still waiting for the broker, the link is behind, and more would only be late. */
    if (!relay->is_connected ||
        (message->topic != TOPIC_ALERT && mosquitto_want_write(relay->broker)) ||
        (message->topic == TOPIC_SETPOINT && is_past_its_time(relay, message)))
        return;
    if (message->topic == TOPIC_PREDICTION) {
        double *forwarded_t_s = &machine_named(relay, message->machine)->forwarded_t_s;
        double t_s = json_number_at(message->body, "t_s");
        if (fabs(t_s - *forwarded_t_s) < relay->config->mqtt.prediction_period_s - 1e-6)
            return;
        *forwarded_t_s = t_s;
    }
    publish(relay, message->topic, message->machine, message->body);
}

static bool set_credentials(struct relay *relay, struct error *err)
{
    const __typeof__(relay->config->mqtt) *mqtt = &relay->config->mqtt;
    bool uses_tls = mqtt->tls || *mqtt->ca_file || *mqtt->certificate_file;
    if (*mqtt->password_file && !uses_tls && !host_is_local(mqtt->host))
        return refuse(
            err, "the password would cross the network in the clear; give tls = yes or a ca_file");
    char *password =
        *mqtt->password_file ? disk_read_text(mqtt->password_file, 1 << 20, err) : NULL;
    if (*mqtt->password_file && !password)
        return false;
    int result = mosquitto_username_pw_set(relay->broker, *mqtt->username ? mqtt->username : NULL,
                                           password ? text_trim(password) : NULL);
    free(password);
    if (result == MOSQ_ERR_SUCCESS && uses_tls)
        result = mosquitto_tls_set(relay->broker, *mqtt->ca_file ? mqtt->ca_file : NULL,
                                   *mqtt->ca_file ? NULL : "/etc/ssl/certs",
                                   *mqtt->certificate_file ? mqtt->certificate_file : NULL,
                                   *mqtt->key_file ? mqtt->key_file : NULL, NULL);
    relay->port = isnan(mqtt->port) ? (uses_tls ? 8883 : 1883) : (int)mqtt->port;
    return result == MOSQ_ERR_SUCCESS || refuse(err,
                                                "the username, ca_file, certificate_file or "
                                                "key_file under [mqtt] cannot be used: %s",
                                                mosquitto_strerror(result));
}

static bool set_up(struct relay *relay, struct error *err)
{
    relay->broker = mosquitto_new(relay->config->mqtt.client_id, true, relay);
    if (!relay->broker ||
        mosquitto_will_set(relay->broker, relay->status_topic, (int)strlen("offline"), "offline", 1,
                           true) != MOSQ_ERR_SUCCESS)
        return refuse(err, "the prefix or client_id under [mqtt] is not one that MQTT allows");
    mosquitto_int_option(relay->broker, MOSQ_OPT_TCP_NODELAY, 1);
    mosquitto_connect_callback_set(relay->broker, on_connect);
    mosquitto_disconnect_callback_set(relay->broker, on_disconnect);
    mosquitto_message_callback_set(relay->broker, on_message);
    mosquitto_subscribe_callback_set(relay->broker, on_subscribe);
    mosquitto_log_callback_set(relay->broker, on_log);
    return set_credentials(relay, err);
}

static int live_socket(struct relay *relay)
{
    return relay->has_failed ? -1 : mosquitto_socket(relay->broker);
}

/* It is online while both sides have let it in. A daemon that is merely away does not count. */
static void tend_both_sides(struct relay *relay)
{
    bool is_online = client_tend(&relay->client) && relay->is_subscribed;
    if (!relay->is_connected)
        return;
    if (is_online != relay->said_online)
        publish_status(relay, is_online);
    if (relay->subscribe_host_s > 0 && host_now_s() > relay->subscribe_host_s) {
        mosquitto_subscribe(relay->broker, NULL, relay->telemetry_filter, 0);
        relay->subscribe_host_s = 0;
    }
}

static void take_turn(struct relay *relay)
{
    struct mosquitto *broker = relay->broker;
    zmq_pollitem_t items[] = {
        {relay->client.subscription.socket, 0, ZMQ_POLLIN},
        {NULL, live_socket(relay),
         (short)(ZMQ_POLLIN | (mosquitto_want_write(broker) ? ZMQ_POLLOUT : 0))}};
    zmq_poll(items, COUNT_OF(items), TURN_MS);
    /* With TLS the library makes no callback when a handshake fails, and takes a refused
     * connection for one that is still being made. */
    int result = items[1].fd >= 0 ? mosquitto_loop(broker, 0, 1) : MOSQ_ERR_SUCCESS;
    if (items[1].revents & ZMQ_POLLERR && !relay->is_connected)
        result = MOSQ_ERR_CONN_REFUSED;
    if (result != MOSQ_ERR_SUCCESS)
        fail_attempt(relay, result);
    tend_both_sides(relay);
    struct received message;
    for (int i = 0; i < 100 && client_receive(&relay->client, 0, &message); i++) {
        forward(relay, &message);
        json_decref(message.body);
    }
}

static void run(struct relay *relay)
{
    for (double attempt_s = 0; !bridge_should_stop(); take_turn(relay)) {
        if (live_socket(relay) >= 0 || host_now_s() < attempt_s)
            continue;
        attempt_s = host_now_s() + retry_s;
        relay->has_failed = false;
        *relay->complaint = '\0';
        int result = mosquitto_connect_async(relay->broker, relay->config->mqtt.host, relay->port,
                                             KEEPALIVE_S);
        if (result != MOSQ_ERR_SUCCESS)
            fail_attempt(relay, result);
    }
    /* It leaves without a goodbye, so that the broker publishes the will. */
}

bool bridge_mqtt(const struct bridge_config *config, bool only_checks, struct error *err)
{
    mosquitto_lib_init();
    struct relay *relay = allocate(1, sizeof *relay);
    relay->config = config;
    relay->client = bridge_client(config);
    relay->status_topic = allocate_text("%s/status", config->mqtt.prefix);
    relay->telemetry_filter =
        allocate_text("%s/%s/+", config->mqtt.prefix, topic_names[TOPIC_TELEMETRY]);
    relay->held_alerts = json_array();
    bool ok = set_up(relay, err) &&
              (only_checks || (client_open_telemetry(&relay->client, err) &&
                               client_subscribe(&relay->client, TOPIC_COUNT, NULL, err)));
    if (ok && !only_checks)
        run(relay);
    mosquitto_destroy(relay->broker);
    client_release(&relay->client);
    json_decref(relay->held_alerts);
    free(relay->status_topic);
    free(relay->telemetry_filter);
    free(relay);
    mosquitto_lib_cleanup();
    return ok;
}
