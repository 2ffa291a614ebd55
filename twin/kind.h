/* What differs between the kinds of twin. Each is given the ticks of one build, with the coarse
 * field's features if its model takes them, and makes the prediction. */
#pragma once

#include "models/surrogate/model.h"
#include "models/surrogate/observer.h"

/* One twin, as its kind sees it. */
struct twin_core {
    const struct model *model;
    struct job job;
    struct observer observer;
    struct range trained_power_w;
    void *state; /* the kind's own: zero at first, on a cache line, and copied as bytes */
};

/* A kind leaves out what it has no need of, except for the prediction. */
struct twin_kind {
    bool keeps_history; /* so that what it misses of a build can make it wrong */
    size_t (*state_bytes)(const struct model *model);
    void (*archive)(const struct twin_core *twin, struct archive *archive);
    bool (*check)(const struct model *model, const struct sample *sample, struct error *err);
    void (*tick)(const struct twin_core *twin, const struct observation *seen);
    /* After a sample's last tick. It sets the outputs, their intervals and the quality. */
    void (*predict)(const struct twin_core *twin, const struct observation *seen,
                    struct prediction *prediction);
};

extern const struct twin_kind network_twin, bead_twin, field_twin;
