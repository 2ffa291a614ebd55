#include "twin/arrival/arrival.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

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

double machine_clock_s(const struct arrivals *arrivals)
{
    return arrivals->now.latest.input[T_S] + arrivals->now.clock_offset_s;
}

/* How far the latest sample leapt ahead, or 0. */
static double leapt_s(const struct arrivals *arrivals)
{
    return arrivals->has_leapt
               ? arrivals->now.latest.input[T_S] - arrivals->before_leap.latest.input[T_S]
               : 0;
}

static bool is_late(const struct arrivals *arrivals, const struct telemetry *telemetry,
                    double behind_s)
{
    const struct timeline *now = &arrivals->now;
    if (behind_s == 0)
        return telemetry->has_seq && telemetry->seq == now->seq;
    if (behind_s < 0 || (telemetry->has_seq && telemetry->seq > now->seq))
        return false;
    /* The microsecond is for the rounding of two large times. */
    return behind_s <= LEAP_S ||
           range_holds((struct range){-1e-6, LEAP_S}, behind_s - leapt_s(arrivals)) ||
           (telemetry->has_seq && telemetry->seq >= restarted_seq &&
            !arrivals->lateness.is_restart);
}

/* The end of the build before, which the start of this one overtook. A build that only has the
 * same name begins at that one's first time, or carries on from the present. */
static bool is_straggler(const struct arrivals *arrivals, const struct telemetry *telemetry)
{
    double t_s = telemetry->sample.input[T_S];
    struct range before_s = arrivals->former_build_s;
    return strcmp(telemetry->build, arrivals->former_build) == 0 &&
           t_s > greater(before_s.low, before_s.high - LEAP_S) &&
           t_s <= before_s.high + handover_s &&
           !range_holds((struct range){0, handover_s}, t_s - machine_clock_s(arrivals));
}

/* A build that another sender's cut off comes back where its own clock had got to. */
static double cut_off_s(const struct arrivals *arrivals, const struct telemetry *telemetry)
{
    const struct range follows_on = {0, LEAP_S};
    double t_s = telemetry->sample.input[T_S];
    struct range before_s = arrivals->former_build_s;
    bool comes_back = strcmp(telemetry->build, arrivals->former_build) == 0 &&
                      range_holds(follows_on, t_s - before_s.high) &&
                      !range_holds(follows_on, t_s - machine_clock_s(arrivals));
    return comes_back ? t_s - before_s.low : 0;
}

/* After one sample with a wild time, the next leaps back to the clock as it was. */
static bool resumes_former_clock(const struct timeline *now, double t_s)
{
    double twin_s = now->latest.input[T_S];
    return now->former_offset_s > now->clock_offset_s &&
           twin_s - now->reset_t_s < longest_glitch_s &&
           fabs(t_s - now->former_offset_s - twin_s) <
               lesser(LEAP_S, (t_s - now->clock_offset_s - twin_s) / 2);
}

struct arrival arrival_of(const struct arrivals *arrivals, const struct telemetry *telemetry,
                          double build_ends_after_s)
{
    const struct timeline *now = &arrivals->now;
    const struct arrival first = {ARRIVAL_NEW_BUILD, telemetry->sample};
    if (!arrivals->is_open)
        return first;
    if (telemetry->has_build && strcmp(telemetry->build, arrivals->build) != 0)
        return is_straggler(arrivals, telemetry)
                   ? (struct arrival){ARRIVAL_LATE}
                   : (struct arrival){first.kind, first.sample,
                                      .cut_off_s = cut_off_s(arrivals, telemetry)};
    struct arrival arrival = {ARRIVAL_NEXT, telemetry->sample, now->clock_offset_s};
    if (arrivals->samples == 0)
        return arrival;

    struct vec3 at = sample_position(&telemetry->sample);
    double *t_s = &arrival.sample.input[T_S];
    double twin_s = now->latest.input[T_S];
    arrival.behind_s = twin_s - (*t_s - now->clock_offset_s);
    if (is_late(arrivals, telemetry, arrival.behind_s))
        return (struct arrival){ARRIVAL_LATE};
    if (now->is_over && arrival.sample.input[POWER_W] > 0)
        return first;
    if (arrival.behind_s > 0 && arrival.behind_s < leapt_s(arrivals)) {
        arrival.kind = ARRIVAL_RETURN;
    } else if (arrival.behind_s > 0) {
        /* A machine that never names its builds has begun the same job again. */
        if (!*arrivals->build && vec3_distance(at, now->first_place) < same_place_mm)
            return first;
        arrival.kind = ARRIVAL_CLOCK_RESET;
        arrival.clock_offset_s -= arrival.behind_s + TICK_S;
    } else if (resumes_former_clock(now, *t_s)) {
        arrival.kind = ARRIVAL_CLOCK_RESET;
        arrival.clock_offset_s = lesser(now->former_offset_s, *t_s - twin_s - TICK_S / 2);
    } else if (twin_s - now->lit_t_s > build_ends_after_s) {
        /* The pause ended a sample ago. That one alone might have had a wild time. */
        return first;
    } else if (-arrival.behind_s > greater(LEAP_S, leap_intervals * now->interval_s)) {
        arrival.kind = ARRIVAL_LEAP;
    }
    *t_s -= arrival.clock_offset_s;
    return arrival;
}

static void note_lateness(struct lateness *lateness, double t_s, double host_s)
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

void arrivals_close_build(struct arrivals *arrivals)
{
    arrivals->is_open = arrivals->has_leapt = false;
    arrivals->samples = 0;
    arrivals->now = (struct timeline){0};
}

void arrivals_open_build(struct arrivals *arrivals, const char *build)
{
    memcpy(arrivals->former_build, arrivals->build, BUILD_SIZE);
    arrivals->former_build_s = (struct range){arrivals->now.first_t_s, machine_clock_s(arrivals)};
    if (build != arrivals->build)
        snprintf(arrivals->build, BUILD_SIZE, "%s", build);
    arrivals_close_build(arrivals);
    arrivals->is_open = true;
}

static void advance(struct timeline *now, const struct arrival *arrival, bool is_first)
{
    const struct sample *sample = &arrival->sample;
    double t_s = sample->input[T_S];
    bool is_reset = arrival->kind == ARRIVAL_CLOCK_RESET;
    if (is_first) {
        now->first_place = sample_position(sample);
        now->first_t_s = t_s;
    }
    if (is_reset) {
        now->reset_t_s = t_s;
        now->former_offset_s = now->clock_offset_s;
    }
    if (is_first || is_reset || sample->input[POWER_W] > 0)
        now->lit_t_s = t_s;
    now->clock_offset_s = arrival->clock_offset_s;
    now->interval_s = is_first ? 0 : t_s - now->latest.input[T_S];
    now->latest = *sample;
}

void arrivals_note(struct arrivals *arrivals, const struct arrival *arrival,
                   const struct telemetry *telemetry, double host_s)
{
    assert(arrival->kind != ARRIVAL_RETURN || arrivals->has_leapt);
    if (arrival->kind == ARRIVAL_LATE) {
        arrivals->late_samples++;
        note_lateness(&arrivals->lateness, telemetry->sample.input[T_S], host_s);
        return;
    }
    if (arrival->kind == ARRIVAL_NEW_BUILD)
        arrivals_open_build(arrivals, telemetry->has_build ? telemetry->build : arrivals->build);
    else if (arrival->kind == ARRIVAL_LEAP)
        arrivals->before_leap = arrivals->now;
    else if (arrival->kind == ARRIVAL_RETURN)
        arrivals->now = arrivals->before_leap;
    arrivals->has_leapt = arrival->kind == ARRIVAL_LEAP;
    arrivals->lateness = (struct lateness){0};
    advance(&arrivals->now, arrival, arrivals->samples == 0);
    arrivals->now.seq = telemetry->has_seq ? telemetry->seq : arrivals->samples;
    arrivals->now.is_over |= telemetry->is_last;
    arrivals->samples++;
}

static void archive_timeline(struct timeline *now, struct archive *archive)
{
    archive_bytes(archive, &now->seq, sizeof now->seq);
    ARCHIVE_EACH(archive, &now->clock_offset_s, &now->reset_t_s, &now->former_offset_s,
                 &now->first_t_s, &now->interval_s, &now->lit_t_s);
    archive_vec3(archive, &now->first_place);
    sample_archive(&now->latest, archive);
    archive_bool(archive, &now->is_over);
}

/* The build's own name is kept with its recording. */
void arrivals_archive(struct arrivals *arrivals, struct archive *archive)
{
    archive_text(archive, arrivals->former_build, sizeof arrivals->former_build);
    ARCHIVE_EACH(archive, &arrivals->former_build_s.low, &arrivals->former_build_s.high);
    archive_bytes(archive, &arrivals->samples, sizeof arrivals->samples);
    archive_timeline(&arrivals->now, archive);
    archive_bool(archive, &arrivals->has_leapt);
    if (arrivals->has_leapt)
        archive_timeline(&arrivals->before_leap, archive);
}
