/* Whether a build's twin began where its part did: on a cold plate, with nothing laid. The twin
 * judges by its own samples; this adds what only the daemon knows. A pure state machine. */
#pragma once

#include "proto/events.h"
#include "proto/path.h"
#include "twin/machine_settings.h"
#include "twin/missed.h"

/* Where a build was lit. All zero never was. */
struct extent {
    bool is_lit;
    struct vec3 first, last, low, high;
};

/* What a machine's builds leave for the next. All zero has seen none. */
struct start {
    struct extent part, former_part;
    bool former_lacked_metal, has_new_clock; /* the latter with a new name too */
    double former_hot_s;                     /* for how much longer */
    bool has_seq;
    uint64_t seq, unseen_samples; /* the latest; and those from before this build's first */
};

/* `hot_s` is how long the part stays hot after its last sample, and `elapsed_s` the time since. */
void start_next_build(struct start *start, double hot_s, double elapsed_s, bool lacked_metal,
                      bool has_new_clock);

struct beginning {
    const struct job *job;
    const struct path *path;
    const struct machine_settings *settings;
    uint64_t samples;            /* of the build, before this one */
    const struct sample *before; /* on the twin's clock, as the sample is */
};

/* Call it with each sample that is taken. It notes what has been missed. */
void start_follow(struct start *start, const struct telemetry *telemetry,
                  const struct sample *sample, const struct beginning *build,
                  struct missed *missed);

void start_archive(struct start *start, struct archive *archive);
