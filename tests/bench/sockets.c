/* A client that times whatever answers telemetry: the daemon, the Python service or a bare proxy.
 */
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "proto/wire/client.h"
#include "tests/bench/bench.h"

/* Rings of 10 mm radius at 5 mm/s, each on the one before. */
static void send_sample(struct client *client, int machine, long tick)
{
    char name[16];
    struct error err;
    double t_s = tick_time_s(tick);
    double angle = t_s / 2;
    struct vec3 at = {10 * cos(angle), 10 * sin(angle), 0.5 + 0.5 * floor(angle / (2 * M_PI))};
    struct telemetry telemetry = {sample_at(t_s, at, 450, 5), .has_seq = true, .has_build = true,
                                  .seq = (uint64_t)tick};
    snprintf(name, sizeof name, "m%d", machine);
    snprintf(telemetry.build, sizeof telemetry.build, "%p", (void *)client);
    if (!client_send(client, name, &telemetry, &err)) {
        fprintf(stderr, "%s\n", err.text);
        exit(EXIT_FAILURE);
    }
}

/* A proxy passes on the telemetry itself, so that is an answer too. */
static void connect_client(struct client *client, char **endpoints)
{
    struct error err;
    *client = (struct client){endpoints[0], endpoints[1]};
    if (!client_subscribe(client, TOPIC_PREDICTION, NULL, &err))
        abort();
    zmq_setsockopt(client->subscription.socket, ZMQ_SUBSCRIBE, "telemetry/", 10);
    if (!client_await_publisher(client, &err))
        abort();
}

/* False if none came in time. Answers about other clients' machines, whose names are not
 * m-something, do not count. */
static bool take_answer(struct client *client, double timeout_s)
{
    struct frames frames;
    char machine[MACHINE_NAME_SIZE] = "";
    struct error err;
    frames_init(&frames);
    while (*machine != 'm' &&
           (frames_receive(&frames, client->subscription.socket) ||
            (timeout_s > 0 && socket_wait(client->subscription.socket, timeout_s) &&
             frames_receive(&frames, client->subscription.socket))))
        frames_topic(&frames, &(enum topic){0}, machine, &err);
    frames_release(&frames);
    return *machine == 'm';
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

json_t *measure_latency(char **arguments)
{
    enum { WARM_UP = 100, SAMPLES = 2000 };
    static double latencies_us[WARM_UP + SAMPLES];
    struct client client;
    connect_client(&client, arguments);
    for (int i = 0; i < WARM_UP + SAMPLES; i++) {
        host_sleep_s(0.001);
        double sent_s = host_now_s();
        send_sample(&client, 0, i);
        latencies_us[i] = take_answer(&client, 2) ? 1e6 * (host_now_s() - sent_s) : 2e6;
    }
    double *kept = latencies_us + WARM_UP;
    qsort(kept, SAMPLES, sizeof *kept, ascending);
    return json_pack("{sf sf}", "median_us", kept[SAMPLES / 2], "p99_us", kept[SAMPLES * 99 / 100]);
}

/* With few enough under way that no peer's queue overflows. */
json_t *measure_throughput(char **arguments)
{
    enum { UNDER_WAY = 500 };
    long count = strtol(arguments[2], NULL, 10);
    long answered = 0;
    struct client client;
    connect_client(&client, arguments);
    double started_s = host_now_s();
    for (long sent = 0; answered < count; answered++) {
        for (; sent < count && sent - answered < UNDER_WAY; sent++)
            send_sample(&client, 0, sent);
        if (!take_answer(&client, 2))
            break;
    }
    return json_pack("{sf sI}", "per_s", (double)answered / (host_now_s() - started_s), "lost",
                     (json_int_t)(count - answered));
}

json_t *measure_fleet(char **arguments)
{
    long machines = strtol(arguments[2], NULL, 10);
    long ticks = strtol(arguments[3], NULL, 10);
    long answered = 0;
    double longest_lag_s = 0;
    struct client client;
    connect_client(&client, arguments);
    double started_s = host_now_s();
    for (long tick = 0; tick < ticks; tick++) {
        host_sleep_s(started_s + tick_time_s(tick) - host_now_s());
        while (take_answer(&client, 0))
            answered++;
        /* The first second is spent on setting up every machine's build at once. */
        if (tick > 3L * TICKS_PER_S)
            longest_lag_s =
                greater(longest_lag_s, host_now_s() - started_s - tick_time_s(answered / machines));
        for (int machine = 0; machine < machines; machine++)
            send_sample(&client, machine, tick);
    }
    while (answered < machines * ticks && take_answer(&client, 2))
        answered++;
    return json_pack("{sI sf sf}", "lost", (json_int_t)(machines * ticks - answered),
                     "longest_lag_s", longest_lag_s, "seconds", host_now_s() - started_s);
}

json_t *run_proxy(char **arguments)
{
    void *context = zmq_ctx_new();
    void *in = socket_create(context, ZMQ_SUB);
    void *out = socket_create(context, ZMQ_PUB);
    zmq_setsockopt(in, ZMQ_SUBSCRIBE, "", 0);
    if (zmq_bind(in, arguments[0]) == 0 && zmq_bind(out, arguments[1]) == 0)
        zmq_proxy(in, out, NULL);
    return json_object();
}
