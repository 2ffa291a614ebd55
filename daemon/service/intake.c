#include "daemon/service/intake.h"

#include "base/clock.h"
#include "daemon/service/connections.h"

static const double turn_s = 0.002;

/* While others are sending, a machine's samples are taken as they come for this share of the time,
 * after a burst. A longer burst delays the others by as much. */
static const double fair_share = 0.05, longest_burst_s = 0.005, sharing_lasts_s = 3;

/* About 14 MB. */
enum { MOST_WAITING = 32768 };

/* Once the backlogs are full, reading waits for samples that cost less than this. */
static const double costly_s = 2e-4;

static void drop(struct intake *intake, const char *name, const struct error *why)
{
    intake->fleet->resources.totals.dropped++;
    log_limited(&intake->log, LOG_WARNING, "dropped a message%s%s: %s", *name ? " from " : "", name,
                why->text);
}

static double debt_s(const struct station *station, double host_s)
{
    return greater(station->debt_s - fair_share * (host_s - station->debt_host_s), 0);
}

/* Returns the time afterwards. */
static double take(struct intake *intake, struct station *station,
                   const struct telemetry *telemetry, double host_s)
{
    struct error err;
    if (!station_take(station, telemetry, host_s, &err)) {
        machine_note_refusal(station->machine, &err);
        drop(intake, machine_name(station->machine), &err);
    }
    double after_s = host_now_s();
    station->debt_s = lesser(debt_s(station, host_s) + after_s - host_s, 4 * longest_burst_s);
    station->debt_host_s = after_s;
    station->sample_cost_s += 0.1 * (after_s - host_s - station->sample_cost_s);
    return after_s;
}

static double take_waiting(struct intake *intake, struct station *station, double host_s)
{
    struct telemetry telemetry;
    if (!backlog_take(&station->backlog, &telemetry))
        return host_s;
    intake->waiting--;
    return take(intake, station, &telemetry, host_s);
}

/* Waiting for room holds up every machine behind the same connection, which an armed one cannot
 * bear. */
static void put_aside(struct intake *intake, struct station *station,
                      const struct telemetry *telemetry, double host_s)
{
    bool is_full = intake->waiting >= MOST_WAITING && station->backlog.count > 0;
    if (is_full && station->sample_cost_s > costly_s && fleet_armed_count(intake->fleet) > 0) {
        struct error err;
        error_set(&err, true, "%d samples are waiting already, and an armed machine cannot wait",
                  MOST_WAITING);
        machine_note_refusal(station->machine, &err);
        drop(intake, machine_name(station->machine), &err);
        return;
    }
    backlog_add(&station->backlog, telemetry);
    intake->waiting++;
    if (is_full)
        take_waiting(intake, station, host_s);
}

static bool admit(struct station *station, const struct telemetry *telemetry, double host_s,
                  struct error *err)
{
    uint64_t followed = machine_sender(station->machine);
    bool has_hung_up = followed != telemetry->connection && connection_descriptor(followed) < 0;
    return machine_admit(station->machine, telemetry, has_hung_up, host_s) ||
           refuse(err, "another sender is using that name");
}

static bool deliver(struct intake *intake, char name[MACHINE_NAME_SIZE], double host_s,
                    struct error *err)
{
    struct frames *frames = &intake->frames;
    uint64_t connection = connection_note_message(&frames->head);
    enum topic topic = TOPIC_TELEMETRY;
    if (!frames_topic(frames, &topic, name, err))
        return false;
    if (topic != TOPIC_TELEMETRY)
        return refuse(err, "its topic is %s; expected telemetry", topic_names[topic]);
    const struct permission *permission = endpoints_permission(intake->endpoints, &frames->head);
    if (!permission_may_send(permission, name))
        return refuse(err, "the key of %s may not send for it", permission->name);

    struct telemetry telemetry;
    if (!telemetry_decode(zmq_msg_data(&frames->body), zmq_msg_size(&frames->body), &telemetry,
                          err))
        return false;
    telemetry.connection = connection;
    struct station *station = fleet_admit(intake->fleet, name, host_s, err);
    if (!station || !admit(station, &telemetry, host_s, err))
        return false;
    intake->shared_host_s =
        intake->latest && intake->latest != station ? host_s : intake->shared_host_s;
    intake->latest = station;
    bool is_shared = host_s - intake->shared_host_s < sharing_lasts_s;
    if (station->backlog.count > 0 || (is_shared && debt_s(station, host_s) > longest_burst_s))
        put_aside(intake, station, &telemetry, host_s);
    else
        take(intake, station, &telemetry, host_s);
    return true;
}

void intake_drain(struct intake *intake, void *socket)
{
    double started_s = host_now_s();
    for (double host_s = started_s;
         host_s < started_s + turn_s && frames_receive(&intake->frames, socket);
         host_s = host_now_s()) {
        char name[MACHINE_NAME_SIZE] = "";
        struct error err;
        if (!deliver(intake, name, host_s, &err))
            drop(intake, name, &err);
    }
}

/* The one that has waited longest since its last turn. */
static struct station *next_in_turn(const struct fleet *fleet)
{
    struct station *next = NULL;
    for (size_t i = 0; i < fleet->count; i++) {
        struct station *station = fleet->stations[i];
        if (station->backlog.count > 0 && (!next || station->debt_host_s < next->debt_host_s))
            next = station;
    }
    return next;
}

void intake_catch_up(struct intake *intake)
{
    double host_s = host_now_s();
    for (double until_s = host_s + turn_s; intake->waiting > 0 && host_s < until_s;) {
        struct station *station = next_in_turn(intake->fleet);
        for (double turn_ends_s = host_s + turn_s / 4;
             station->backlog.count > 0 && host_s < turn_ends_s;)
            host_s = take_waiting(intake, station, host_s);
    }
}
