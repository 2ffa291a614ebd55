/* The daemon's configuration file. docs/service.md lists its keys. */
#pragma once

#include "daemon/config/http_address.h"
#include "daemon/recording/recorder.h"
#include "proto/wire/keys.h"
#include "proto/wire/messages.h"
#include "twin/machine_settings.h"

enum { LIST_SIZE = 4000 };

struct daemon_settings {
    char telemetry[ENDPOINT_SIZE], publish[ENDPOINT_SIZE], control[ENDPOINT_SIZE],
        http[ENDPOINT_SIZE];
    char connect[LIST_SIZE], http_hosts[LIST_SIZE];
    char state_dir[PATH_SIZE], secret_key[PATH_SIZE];
    char control_group[ENDPOINT_SIZE];
    struct retention retention;
    double most_machines, most_armed, idle_after_s;
};

struct configured_machine {
    char name[MACHINE_NAME_SIZE];
    int line; /* of its section */
    struct machine_settings settings;
};

struct permission {
    char name[MACHINE_NAME_SIZE];
    char key[PATH_SIZE]; /* as written, and then the key itself */
    char may_send[LIST_SIZE];
    bool may_read, may_control;
};

struct config {
    struct daemon_settings daemon;
    const char *path;
    struct machine_settings any_machine;
    int any_machine_line; /* 0 if there is no such section */
    struct configured_machine *machines;
    struct permission *permissions;
    int machine_count, permission_count;
    struct key_pair keys; /* empty without a secret_key */
};

/* What the command line says, which wins over the file. NULL where it says nothing. */
struct overrides {
    const char *config, *telemetry, *connect, *publish, *control, *http, *state_dir, *model, *job;
};

/* Release it whether or not these succeed. Paths in the file are relative to its folder. */
bool config_parse(const char *text, const char *path, struct config *config, struct error *err);
bool config_load(const struct overrides *overrides, struct config *config, struct error *err);
void config_release(struct config *config);

/* The sockets and the state directory are only taken at start-up. */
bool config_may_replace(const struct config *next, const struct config *running, struct error *err);

/* NULL if it has no section of its own. */
const struct configured_machine *config_machine(const struct config *config, const char *name);
const struct machine_settings *config_settings_of(const struct config *config, const char *name);

/* Steps through a list with commas or spaces. False at its end. */
bool list_next(const char **list, char *item, size_t size);
bool list_has(const char *list, const char *wanted);
