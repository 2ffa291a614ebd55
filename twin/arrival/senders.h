/* Tells one sender from two that use the same machine's name. A pure state machine.
 *
 * Two connections are two senders. Within one, as behind a bridge, they show as samples that keep
 * swapping between two builds, clocks or places. */
#pragma once

#include "proto/events.h"

struct sender {
    uint64_t connection;
    char build[BUILD_SIZE];
    double t_s, host_s; /* of its latest sample; the latter is 0 if there has been none */
    struct vec3 at;
    bool is_lit, has_left; /* the latter by finishing its build, or by hanging up */
};

/* All zero has heard nothing. */
struct senders {
    struct sender followed, other;
    bool was_other_refused;
    int swaps;
    double swapped_host_s, contested_host_s;
    double unsure_until_host_s; /* the one before may yet speak again */
};

enum sender_verdict {
    SENDER_ALONE,
    SENDER_CHANGED,   /* the sample does not follow on from the one before */
    SENDER_REPLACED,  /* the same, on another connection, and the one before had not finished */
    SENDER_CONTESTED, /* the sample is taken, and another sender's have been refused */
    SENDER_MIXED,     /* the same, but the other's have been taken too */
    SENDER_SECOND     /* the sample is not to be taken */
};

/* The sender that is being followed keeps the name until it has been silent for `stale_after_s` if
 * the machine is armed or a second is known, and else for a few of its usual silences. */
struct tenure {
    double usual_silence_s, stale_after_s;
    bool is_armed, has_hung_up;
};

enum sender_verdict senders_judge(struct senders *senders, const struct telemetry *telemetry,
                                  double host_s, struct tenure tenure);

bool senders_are_contested(const struct senders *senders, double host_s);
