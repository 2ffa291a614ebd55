/* A plant on the daemon's sockets. */
#pragma once

#include "proto/wire/client.h"
#include "sim/plant.h"

struct live_plant {
    const char *machine, *build;
    double speed;     /* times real time */
    bool in_lockstep; /* it waits for the daemon's answer to each sample, so runs repeat exactly */
    /* Called with each row, and with each message about the machine. */
    void (*on_row)(void *context, const struct row *row);
    void (*on_message)(void *context, const struct received *message);
    void *context;
};

bool live_plant_run(const struct live_plant *live, struct plant *plant, struct client *client,
                    struct error *err);
