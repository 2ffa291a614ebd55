#include "twin/arrival/senders.h"

#include <string.h>

/* How far a sender's next sample may be from its last: a network reorders a few, and a beam is no
 * faster than this while it is lit, or a head in a rapid move. */
static const double most_back_s = 0.25, most_ahead_s = 2.5, near_mm = 1;
static const double fastest_mm_s = 200, fastest_dark_mm_s = 2000;

/* A lit jump is also what a path with no travel moves gives, so only a quick return counts. */
static const double quick_return_s = 0.25, returning_mm_s = 30;

/* One wild sample makes one swap, and a straggler two. */
static const int swaps_of_two_senders = 3;

/* Of the host's time, for a sender to be remembered, and a swap, as an idle sender speaks seldom.
 */
static const double memory_s = 2.5, swap_memory_s = 10;

static const double held_silences = 4;

bool senders_are_contested(const struct senders *senders, double host_s)
{
    return senders->contested_host_s > 0 && host_s - senders->contested_host_s < memory_s;
}

static bool shares_clock(const struct sender *sender, const struct telemetry *telemetry)
{
    double ahead_s = telemetry->sample.input[T_S] - sender->t_s;
    return sender->host_s > 0 && range_holds((struct range){-most_back_s, most_ahead_s}, ahead_s) &&
           (!telemetry->has_build || strcmp(telemetry->build, sender->build) == 0);
}

/* The time since the sender's last sample; infinite if this cannot be its next. */
static double apart_s(const struct sender *sender, const struct telemetry *telemetry,
                      double speed_mm_s)
{
    const struct sample *sample = &telemetry->sample;
    double time_s = fabs(sample->input[T_S] - sender->t_s);
    bool stays_lit = sender->is_lit && sample->input[POWER_W] > 0;
    bool has_jumped = vec3_distance(sender->at, sample_position(sample)) >
                      near_mm + (stays_lit ? speed_mm_s : fastest_dark_mm_s) * time_s;
    return shares_clock(sender, telemetry) && !has_jumped ? time_s : INFINITY;
}

static bool is_from_other(const struct senders *senders, const struct telemetry *telemetry,
                          double host_s)
{
    const struct sender *other = &senders->other;
    if (other->connection != telemetry->connection || host_s - other->host_s > memory_s)
        return false;
    if (other->connection != senders->followed.connection)
        return other->host_s > 0;
    bool by_place = shares_clock(&senders->followed, telemetry);
    return apart_s(other, telemetry, by_place ? returning_mm_s : fastest_mm_s) <
           lesser(apart_s(&senders->followed, telemetry, fastest_mm_s),
                  by_place ? quick_return_s : INFINITY);
}

static void hear(struct sender *sender, const struct telemetry *telemetry, double host_s)
{
    sender->connection = telemetry->connection;
    if (telemetry->has_build)
        strcpy(sender->build, telemetry->build); // NOLINT(*.strcpy): they are of one size
    sender->t_s = telemetry->sample.input[T_S];
    sender->host_s = host_s;
    sender->at = sample_position(&telemetry->sample);
    sender->is_lit = telemetry->sample.input[POWER_W] > 0;
    sender->has_left = telemetry->is_last;
}

/* The sample's sender becomes the followed one. */
static enum sender_verdict change_sender(struct senders *senders, const struct telemetry *telemetry,
                                         double host_s, bool is_other, struct tenure tenure)
{
    struct sender before = senders->followed;
    bool is_new_connection = before.connection != telemetry->connection;
    bool follows_on = isfinite(apart_s(&before, telemetry, fastest_mm_s));
    bool was_taken = is_other && !senders->was_other_refused;
    senders->swaps =
        (host_s - senders->swapped_host_s < swap_memory_s ? senders->swaps : 0) + was_taken;
    senders->swapped_host_s = was_taken ? host_s : senders->swapped_host_s;
    senders->other = before;
    senders->was_other_refused = false;
    hear(&senders->followed, telemetry, host_s);
    if (before.has_left)
        return SENDER_ALONE;
    if (was_taken && !tenure.has_hung_up &&
        (is_new_connection || senders->swaps >= swaps_of_two_senders)) {
        senders->contested_host_s = host_s;
        return SENDER_MIXED;
    }
    if (!telemetry->is_lockstep && !tenure.has_hung_up)
        senders->unsure_until_host_s = host_s + held_silences * tenure.usual_silence_s;
    return is_new_connection && !follows_on ? SENDER_REPLACED : SENDER_CHANGED;
}

enum sender_verdict senders_judge(struct senders *senders, const struct telemetry *telemetry,
                                  double host_s, struct tenure tenure)
{
    struct sender *followed = &senders->followed;
    bool is_new_connection = telemetry->connection != followed->connection;
    bool is_other = is_from_other(senders, telemetry, host_s);
    if (followed->host_s == 0 ||
        (!is_new_connection && !is_other && isfinite(apart_s(followed, telemetry, fastest_mm_s)))) {
        bool has_rival = senders->was_other_refused && senders->other.host_s >= followed->host_s;
        hear(followed, telemetry, host_s);
        senders->contested_host_s = has_rival ? host_s : senders->contested_host_s;
        return has_rival ? SENDER_CONTESTED : SENDER_ALONE;
    }
    bool is_contested = senders_are_contested(senders, host_s);
    double held_s = is_contested || tenure.is_armed ? tenure.stale_after_s
                                                    : held_silences * tenure.usual_silence_s;
    bool holds_name =
        !followed->has_left && !tenure.has_hung_up && host_s - followed->host_s < held_s;
    bool may_be_rival =
        is_new_connection || (is_contested && (senders->other.connection == followed->connection));
    if (!holds_name || !may_be_rival)
        return change_sender(senders, telemetry, host_s, is_other, tenure);
    hear(&senders->other, telemetry, host_s);
    senders->was_other_refused = true;
    return SENDER_SECOND;
}
