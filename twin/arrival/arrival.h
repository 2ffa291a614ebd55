/* Where a sample stands in a machine's story, given that networks repeat and reorder messages, and
 * that clocks are reset. A pure state machine: arrival_of() judges, and arrivals_note() moves on.
 */
#pragma once

#include "proto/events.h"

/* A sample further behind than this is more than late, and one further ahead has leapt. */
#define LEAP_S 2.0

enum arrival_kind {
    ARRIVAL_NEXT,
    ARRIVAL_LATE,   /* it is passed over */
    ARRIVAL_LEAP,   /* ahead. Only the next sample can tell a pause from one wild time */
    ARRIVAL_RETURN, /* to the time before a leap, which is taken back */
    ARRIVAL_CLOCK_RESET,
    ARRIVAL_NEW_BUILD
};

struct arrival {
    enum arrival_kind kind;
    struct sample sample; /* on the twin's clock, which runs on through a reset */
    double clock_offset_s, behind_s;
    double
        cut_off_s; /* of a new build that goes on with the one before last: how long that had run */
};

/* A build's clock, as its latest sample left it. */
struct timeline {
    uint64_t seq;
    double clock_offset_s;             /* the machine's clock less the twin's */
    double reset_t_s, former_offset_s; /* when the clock last jumped, and the offset before */
    double first_t_s, interval_s;      /* the latter between the latest two samples */
    double lit_t_s;                    /* when it was last lit, or began, or its clock jumped */
    struct vec3 first_place;
    struct sample latest; /* on the twin's clock */
    bool is_over;         /* a sample has said that it was the last */
};

/* All zero has had no sample. */
struct arrivals {
    bool is_open; /* there is a build */
    char build[BUILD_SIZE], former_build[BUILD_SIZE];
    struct range former_build_s; /* its first and last times, on the machine's clock */
    uint64_t samples, late_samples;
    struct timeline now, before_leap;
    bool has_leapt;

    /* The late samples that have come since the last one that was taken. */
    struct lateness {
        uint64_t samples;
        double since_t_s, since_host_s, latest_host_s;
        bool is_restart; /* of a sender whose first samples were missed */
    } lateness;
};

struct arrival arrival_of(const struct arrivals *arrivals, const struct telemetry *telemetry,
                          double build_ends_after_s);

/* Call it with each arrival, unless the twin has refused its sample. */
void arrivals_note(struct arrivals *arrivals, const struct arrival *arrival,
                   const struct telemetry *telemetry, double host_s);

/* A build with no sample yet; and none, so that the next sample starts one. */
void arrivals_open_build(struct arrivals *arrivals, const char *build);
void arrivals_close_build(struct arrivals *arrivals);

/* The time of the latest sample, as the machine gave it. */
double machine_clock_s(const struct arrivals *arrivals);

void arrivals_archive(struct arrivals *arrivals, struct archive *archive);
