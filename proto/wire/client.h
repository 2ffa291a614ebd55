/* The client's end of each of the daemon's sockets. */
#pragma once

#include "proto/path.h"
#include "proto/wire/json_body.h"
#include "proto/wire/link.h"

/* Start it as {0}, with the endpoints that the user gave. Sockets open when first used. */
struct client {
    const char *telemetry_endpoint, *publish_endpoint, *control_endpoint;
    const char *key_path, *server_key; /* for CURVE: a file, and a key or a file */
    double patience_s;                 /* for the daemon to appear or answer; 0 is the default */
    bool is_lossy; /* for a live source: it never waits, and outlasts a restart of the daemon */
    void *context;
    struct link telemetry, subscription;
    bool was_refused;
    int connection; /* our own hold on the telemetry's, so that we choose when it closes */
};

void client_release(struct client *client);

/* For a client that stays: call it a few times a second. It logs a change in whether the daemon
 * takes its key, and returns whether it does. */
bool client_tend(struct client *client);

/* client_send() does this by itself. */
bool client_open_telemetry(struct client *client, struct error *err);

/* Unless lossy, it never drops a sample: it waits for the daemon to subscribe, and then whenever it
 * falls behind. */
bool client_send(struct client *client, const char *machine, const struct telemetry *telemetry,
                 struct error *err);

/* Waits until all that was sent has left. */
bool client_finish_sending(struct client *client, struct error *err);

/* To one kind of message, or all with TOPIC_COUNT; of one machine, or all with NULL. */
bool client_subscribe(struct client *client, enum topic topic, const char *machine,
                      struct error *err);

/* Waits until the subscriptions are in force, so that no answer to what is sent next is missed. */
bool client_await_publisher(struct client *client, struct error *err);

struct received {
    enum topic topic;
    char machine[MACHINE_NAME_SIZE];
    json_t *body; /* the caller releases it */
};

/* False if nothing readable came in time. */
bool client_receive(struct client *client, double timeout_s, struct received *received);

/* Takes the caller's reference to the request; the path may be NULL. NULL if there was no answer,
 * or it was a refusal. */
json_t *client_request(struct client *client, json_t *request, const struct path *path,
                       struct error *err);
