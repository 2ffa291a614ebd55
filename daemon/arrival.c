#include "daemon/arrival.h"

#include <string.h>

/* A sample up to this far behind is late. Further back, the machine's clock has been reset. */
static const double latest_s = 2;

/* A sender that starts again counts from about zero. A higher seq that goes back is a resend. */
static const uint64_t restarted_seq = 100;

static const double same_place_mm = 1, costly_gap_s = 2.5, costly_distance_mm = 50;

static bool is_late(const struct build_progress *now, const struct telemetry *telemetry,
                    double behind_s)
{
    if (behind_s == 0)
        return telemetry->has_seq && telemetry->seq == now->seq;
    if (behind_s < 0 || (telemetry->has_seq && telemetry->seq > now->seq))
        return false;
    return behind_s <= latest_s || (telemetry->has_seq && telemetry->seq >= restarted_seq);
}

struct arrival arrival_of(const struct machine *machine, const struct telemetry *telemetry)
{
    const struct build_progress *now = &machine->now;
    const struct arrival first = {ARRIVAL_NEW_BUILD, telemetry->sample};
    if (!machine->twin || (telemetry->has_build && strcmp(telemetry->build, machine->build) != 0))
        return first;
    struct arrival arrival = {ARRIVAL_NEXT, telemetry->sample, now->clock_offset_s};
    if (now->samples == 0)
        return arrival;

    struct vec3 at = sample_position(&telemetry->sample);
    double *t_s = &arrival.sample.input[T_S];
    arrival.behind_s = now->latest.input[T_S] - (*t_s - now->clock_offset_s);
    if (is_late(now, telemetry, arrival.behind_s)) {
        arrival.kind = ARRIVAL_LATE;
    } else if (arrival.behind_s > 0) {
        /* A machine that never names its builds has begun the same job again. */
        if (!*machine->build && vec3_distance(at, now->start) < same_place_mm)
            return first;
        arrival.kind = ARRIVAL_CLOCK_RESET;
        arrival.clock_offset_s -= arrival.behind_s + TICK_S;
    }
    *t_s -= arrival.clock_offset_s;
    arrival.is_costly = -arrival.behind_s > costly_gap_s ||
                        (arrival.sample.input[POWER_W] > 0 &&
                         vec3_distance(at, sample_position(&now->latest)) > costly_distance_mm);
    /* One sample with a wild time must not end a build, so it takes a second to confirm the pause.
     */
    bool has_been_dark =
        now->latest.input[T_S] - now->lit_t_s > machine->settings.build_ends_after_s;
    return arrival.kind == ARRIVAL_NEXT && has_been_dark ? first : arrival;
}
