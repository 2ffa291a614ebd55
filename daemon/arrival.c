#include "daemon/arrival.h"

#include <string.h>

#include "daemon/leap.h"

/* A sender that starts again counts from about zero. A higher seq that goes back is a resend. */
static const uint64_t restarted_seq = 100;

/* How far apart the samples on the two sides of a change of build may be. */
static const double handover_s = 0.25;

/* Old samples that keep coming for this long, and are not catching up, are no resend. */
static const double longest_resend_s = 3, slowest_resend_pace = 1.5, longest_break_s = 1.25;

/* A clock that has run on for this long since its reset was really reset. */
static const double longest_glitch_s = 0.25;

/* A leap costs a copy of the part, and a machine that is merely slow makes none. */
static const double leap_intervals = 4;

static const double same_place_mm = 1;

double machine_clock_s(const struct machine *machine)
{
    return machine->now.latest.input[T_S] + machine->now.clock_offset_s;
}

/* How far the latest sample leapt ahead, or 0. */
static double leapt_s(const struct machine *machine)
{
    return machine->leap ? machine->now.latest.input[T_S] - machine->leap->before.latest.input[T_S]
                         : 0;
}

static bool is_late(const struct machine *machine, const struct telemetry *telemetry,
                    double behind_s)
{
    const struct build_progress *now = &machine->now;
    if (behind_s == 0)
        return telemetry->has_seq && telemetry->seq == now->seq;
    if (behind_s < 0 || (telemetry->has_seq && telemetry->seq > now->seq))
        return false;
    /* The microsecond is for the rounding of two large times. */
    return behind_s <= LEAP_S ||
           range_holds((struct range){-1e-6, LEAP_S}, behind_s - leapt_s(machine)) ||
           (telemetry->has_seq && telemetry->seq >= restarted_seq && !machine->lateness.is_restart);
}

/* The end of the build before, which the start of this one overtook. A build that only has the
 * same name begins at that one's first time, or carries on from the present. */
static bool is_straggler(const struct machine *machine, const struct telemetry *telemetry)
{
    double t_s = telemetry->sample.input[T_S];
    struct range before_s = machine->former_build_s;
    return strcmp(telemetry->build, machine->former_build) == 0 &&
           t_s > greater(before_s.low, before_s.high - LEAP_S) &&
           t_s <= before_s.high + handover_s &&
           !range_holds((struct range){0, handover_s}, t_s - machine_clock_s(machine));
}

/* After one sample with a wild time, the next leaps back to the clock as it was. */
static bool resumes_former_clock(const struct build_progress *now, double t_s)
{
    double twin_s = now->latest.input[T_S];
    return now->former_offset_s > now->clock_offset_s &&
           twin_s - now->reset_t_s < longest_glitch_s &&
           fabs(t_s - now->former_offset_s - twin_s) <
               lesser(LEAP_S, (t_s - now->clock_offset_s - twin_s) / 2);
}

struct arrival arrival_of(const struct machine *machine, const struct telemetry *telemetry)
{
    const struct build_progress *now = &machine->now;
    const struct arrival first = {ARRIVAL_NEW_BUILD, telemetry->sample};
    if (!machine->twin)
        return first;
    if (telemetry->has_build && strcmp(telemetry->build, machine->build) != 0)
        return is_straggler(machine, telemetry) ? (struct arrival){ARRIVAL_LATE} : first;
    struct arrival arrival = {ARRIVAL_NEXT, telemetry->sample, now->clock_offset_s};
    if (now->samples == 0)
        return arrival;

    struct vec3 at = sample_position(&telemetry->sample);
    double *t_s = &arrival.sample.input[T_S];
    double twin_s = now->latest.input[T_S];
    arrival.behind_s = twin_s - (*t_s - now->clock_offset_s);
    if (is_late(machine, telemetry, arrival.behind_s)) {
        arrival.kind = ARRIVAL_LATE;
    } else if (now->is_over && arrival.sample.input[POWER_W] > 0) {
        return first;
    } else if (arrival.behind_s > 0 && arrival.behind_s < leapt_s(machine)) {
        arrival.kind = ARRIVAL_RETURN;
    } else if (arrival.behind_s > 0) {
        /* A machine that never names its builds has begun the same job again. */
        if (!*machine->build && vec3_distance(at, now->first_place) < same_place_mm)
            return first;
        arrival.kind = ARRIVAL_CLOCK_RESET;
        arrival.clock_offset_s -= arrival.behind_s + TICK_S;
    } else if (resumes_former_clock(now, *t_s)) {
        arrival.kind = ARRIVAL_CLOCK_RESET;
        arrival.clock_offset_s = lesser(now->former_offset_s, *t_s - twin_s - TICK_S / 2);
    } else if (twin_s - now->lit_t_s > machine->settings.build_ends_after_s) {
        /* The pause ended a sample ago. That one alone might have had a wild time. */
        return first;
    } else if (-arrival.behind_s > greater(LEAP_S, leap_intervals * now->interval_s)) {
        arrival.kind = ARRIVAL_LEAP;
    }
    *t_s -= arrival.clock_offset_s;
    return arrival;
}

void lateness_add(struct lateness *lateness, double t_s, double host_s)
{
    if (lateness->samples++ == 0 || t_s <= lateness->since_t_s ||
        host_s - lateness->latest_host_s > longest_break_s) {
        lateness->since_t_s = t_s;
        lateness->since_host_s = host_s;
    }
    lateness->latest_host_s = host_s;
    double lasted_s = host_s - lateness->since_host_s;
    lateness->is_restart =
        lasted_s > longest_resend_s && t_s - lateness->since_t_s < slowest_resend_pace * lasted_s;
}
