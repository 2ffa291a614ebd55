/* Sends a run or toolpath to the daemon, as the machine would have. */
#pragma once

#include "proto/toolpath/input.h"
#include "proto/wire/client.h"

struct replay {
    const char *machine, *build;
    double speed; /* times real time; 0 is as fast as the daemon takes it */
    /* Called after each row is sent. May be NULL. */
    void (*sent)(void *context, const struct row *row);
    void *context;
};

bool replay_run(const struct replay *replay, struct input_file *input, struct client *client,
                struct error *err);
