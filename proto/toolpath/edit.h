/* A change of power that a G-code program is to be given. */
#pragma once

#include "proto/files/job.h"
#include "proto/files/lines.h"
#include "proto/path.h"

struct edit {
    struct lines *program; /* whose lines have been kept */
    const struct dialect *dialect;
    const struct path *wanted; /* its own path, with other powers */
    double pilot_w;            /* a power up to this stays as it is */
    double unfollowed_s;       /* set to the lit time that could not be given the wanted power */
};
