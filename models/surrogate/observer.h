/* Turns one build's samples into the features of each tick. Serving and training both use it. */
#pragma once

#include "models/surrogate/features.h"
#include "proto/smoother.h"
#include "proto/ticker.h"

struct observation {
    struct tick tick;
    float features[FEATURE_COUNT];
    bool is_settled;
    /* The laser has been off for a while and nothing is molten. The field's own peak temperature
     * is then the answer, the other features are not set, and the network starts afresh. */
    bool is_resting;
};

enum field_use { NO_FIELD, FIELD_FOR_FEATURES, FIELD_ALONE };

struct observer {
    const struct job *job;
    enum field_use use;  /* alone, the field gives its outputs and no other feature */
    struct field *field; /* NULL for a model that does not use it */
    struct observer_progress {
        struct smoother smoother;
        struct ticker ticker;
        struct vec3 first_lit;
        bool has_been_lit, is_resting;
        bool is_anchored; /* the sample after the first lit one has borne that place out */
        int lit_ticks;
        double dark_s;
    } now;
};

/* The job must outlive it. */
struct observer observer_of(const struct job *job, enum field_use use);
void observer_release(struct observer *observer);

/* Both must be of the same job. */
void observer_copy(struct observer *to, const struct observer *from);
void observer_archive(struct observer *observer, struct archive *archive);

/* Changes nothing if the sample is refused. Take all of its ticks before feeding the next. */
bool observer_feed(struct observer *observer, const struct sample *reported, struct error *err);
bool observer_next(struct observer *observer, struct observation *observation);
