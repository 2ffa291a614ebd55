#include "daemon/service/intake.h"

#include "proto/base/clock.h"

static const double turn_s = 0.002;

/* A sample that ends a long gap, or starts a build, takes milliseconds. While other machines are
 * sending, one may spend only a small share of the daemon's time on those. */
static const double most_debt_s = 0.3, costly_share = 0.05;

/* At least, since the recorder's thread does much of its work. */
static const double new_build_s = 0.001;

/* By the host's clock, a machine would be charged for the time that other programs took. */
static double thread_busy_s(void)
{
    return clock_now_s(CLOCK_THREAD_CPUTIME_ID);
}

static bool take(struct intake *intake, struct station *station, const struct telemetry *telemetry,
                 double host_s, struct error *err)
{
    if (intake->latest && intake->latest != station)
        intake->shared_host_s = host_s;
    intake->latest = station;
    station->debt_s = greater(station->debt_s - costly_share * (host_s - station->debt_host_s), 0);
    station->debt_host_s = host_s;
    if (!machine_expects_cost(station->machine, telemetry))
        return station_take(station, telemetry, host_s, err);
    if (station->debt_s > most_debt_s && host_s - intake->shared_host_s < 1)
        return refuse(err, "its new builds and long gaps are taking time from other machines");
    double busy_s = thread_busy_s();
    int64_t build = station->build_id;
    bool ok = station_take(station, telemetry, host_s, err);
    double cost_s = greater(thread_busy_s() - busy_s, station->build_id != build ? new_build_s : 0);
    station->debt_s = lesser(station->debt_s + cost_s, 2 * most_debt_s);
    return ok;
}

static bool deliver(struct intake *intake, char name[MACHINE_NAME_SIZE], double host_s,
                    struct error *err)
{
    struct frames *frames = &intake->frames;
    enum topic topic = TOPIC_TELEMETRY;
    if (!frames_topic(frames, &topic, name, err))
        return false;
    if (topic != TOPIC_TELEMETRY)
        return refuse(err, "its topic is %s; expected telemetry", topic_names[topic]);
    const struct permission *permission = gate_permission(intake->gate, &frames->head);
    if (!permission_may_send(permission, name))
        return refuse(err, "the key of %s may not send for it", permission->name);

    struct telemetry telemetry;
    if (!telemetry_decode(zmq_msg_data(&frames->body), zmq_msg_size(&frames->body), &telemetry,
                          err))
        return false;
    struct station *station = roster_admit(intake->roster, name, host_s, err);
    if (!station)
        return false;
    if (take(intake, station, &telemetry, host_s, err))
        return true;
    machine_note_refusal(station->machine, err);
    return false;
}

void intake_drain(struct intake *intake, void *socket)
{
    double started_s = host_now_s();
    for (double host_s = started_s;
         host_s < started_s + turn_s && frames_receive(&intake->frames, socket);
         host_s = host_now_s()) {
        char name[MACHINE_NAME_SIZE] = "";
        struct error err;
        if (deliver(intake, name, host_s, &err))
            continue;
        intake->roster->facilities.totals.dropped++;
        log_limited(&intake->log, LOG_WARNING, "dropped a message%s%s: %s", *name ? " from " : "",
                    name, err.text);
    }
}
