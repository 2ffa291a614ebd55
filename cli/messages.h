/* What the commands that talk to the daemon share. */
#pragma once

#include "cli/command.h"
#include "proto/wire/client.h"

#define TELEMETRY_OPTION(client)                                                         \
    {                                                                                    \
        "telemetry", 0, "ENDPOINT", "The daemon's (" DEFAULT_TELEMETRY ")", option_text, \
            &(client).telemetry_endpoint                                                 \
    }
#define PUBLISH_OPTION(client)                                                       \
    {                                                                                \
        "publish", 0, "ENDPOINT", "The daemon's (" DEFAULT_PUBLISH ")", option_text, \
            &(client).publish_endpoint                                               \
    }
#define CONTROL_OPTION(client)                                                       \
    {                                                                                \
        "control", 0, "ENDPOINT", "The daemon's (" DEFAULT_CONTROL ")", option_text, \
            &(client).control_endpoint                                               \
    }
#define KEY_OPTIONS(client)                                                                   \
    {"key",       0,                                                                          \
     "FILE",      "This program's secret key, if the daemon uses CURVE",                      \
     option_text, &(client).key_path},                                                        \
    {                                                                                         \
        "server-key", 0, "FILE", "The daemon's public key", option_text, &(client).server_key \
    }
#define MACHINE_OPTION(target, help)                       \
    {                                                      \
        "machine", 0, "NAME", help, option_machine, target \
    }
#define BUILD_OPTION(target)                                                                    \
    {                                                                                           \
        "build", 0, "TEXT", "The build's name (the file's, and the time)", option_build, target \
    }

/* Their targets are a const char *. */
option_reader option_machine, option_build;

/* A name that no earlier build has had, so that the part starts cold. The caller frees it. */
char *new_build_name(const char *path);

/* One line for a person. */
void show_message(FILE *file, const struct received *message);
void print_quantities(FILE *file, const json_t *body);

/* Text from the network, with nothing in it that could drive a terminal. */
void print_text(FILE *file, const char *text);
