#include "sim/live_plant.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"

/* A search's result is dropped if a command overtakes it, so one may never come. */
static const double answer_patience_s = 10, setpoint_patience_s = 2;

struct awaited {
    enum topic topic; /* TOPIC_COUNT for nothing */
    double seq;
};

/* Takes messages until a time, or until nothing more is awaited. */
static struct awaited take_messages(const struct live_plant *live, struct plant *plant,
                                    struct client *client, struct awaited awaited, double until_s)
{
    struct received message;
    while (awaited.topic != TOPIC_COUNT || !live->in_lockstep) {
        if (!client_receive(client, until_s - host_now_s(), &message)) {
            if (host_now_s() >= until_s)
                break;
            continue;
        }
        if (message.topic == TOPIC_SETPOINT) {
            struct setpoint setpoint = setpoint_from_json(message.body);
            if (strcmp(json_text_at(message.body, "build"), live->build) == 0)
                plant_obey(plant, &setpoint);
            awaited.topic = awaited.topic == TOPIC_SETPOINT ? TOPIC_COUNT : awaited.topic;
        } else if (message.topic == awaited.topic &&
                   json_number_at(message.body, "seq") == awaited.seq) {
            bool follows = json_is_true(json_object_get(message.body, "setpoint_follows"));
            awaited.topic = follows ? TOPIC_SETPOINT : TOPIC_COUNT;
            until_s = host_now_s() + setpoint_patience_s;
        }
        live->on_message(live->context, &message);
        json_decref(message.body);
    }
    return awaited;
}

bool live_plant_run(const struct live_plant *live, struct plant *plant, struct client *client,
                    struct error *err)
{
    if (!client_subscribe(client, TOPIC_COUNT, live->machine, err) ||
        !client_await_publisher(client, err))
        return false;
    struct telemetry telemetry = {
        .has_seq = true, .has_build = true, .is_lockstep = live->in_lockstep};
    snprintf(telemetry.build, sizeof telemetry.build, "%s", live->build);
    double started_s = 0;
    for (struct row row; plant_next(plant, &row); telemetry.seq++) {
        bool is_linked = plant_is_linked(plant);
        telemetry.sample = row.sample;
        telemetry.is_last = plant_has_finished(plant);
        live->on_row(live->context, &row);
        if (is_linked && !client_send(client, live->machine, &telemetry, err))
            return false;
        started_s = telemetry.seq ? started_s : host_now_s();

        struct awaited awaited = {TOPIC_COUNT, (double)telemetry.seq};
        double until_s = started_s + tick_time_s((long)telemetry.seq + 1) / live->speed;
        if (live->in_lockstep && is_linked) {
            awaited.topic = TOPIC_PREDICTION;
            until_s = host_now_s() + answer_patience_s;
        }
        if (take_messages(live, plant, client, awaited, until_s).topic == TOPIC_PREDICTION)
            return fail(err, "the daemon did not answer the sample at %g s; its log may say why",
                        row.sample.input[T_S]);
    }
    return client_finish_sending(client, err);
}
