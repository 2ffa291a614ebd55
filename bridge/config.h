/* A bridge's configuration file. docs/machines.md lists its keys. */
#pragma once

#include "proto/files/mapping.h"
#include "proto/wire/client.h"

enum { TEXT_SIZE = 1024 };

enum word_order { ORDER_ABCD = 1, ORDER_CDAB, ORDER_BADC, ORDER_DCBA };

/* What a Modbus bridge writes: each setting, and then these. */
enum { WRITTEN_VALID = SETTING_COUNT, WRITTEN_HEARTBEAT, WRITTEN_COUNT };

struct bridge_config {
    struct {
        char telemetry[TEXT_SIZE], publish[TEXT_SIZE], key[TEXT_SIZE], server_key[TEXT_SIZE];
    } daemon;
    struct {
        char host[TEXT_SIZE], prefix[TEXT_SIZE], client_id[TEXT_SIZE], username[TEXT_SIZE],
            password_file[TEXT_SIZE];
        char ca_file[TEXT_SIZE], certificate_file[TEXT_SIZE], key_file[TEXT_SIZE];
        double port, prediction_period_s;
        bool tls;
    } mqtt;
    struct {
        char host[TEXT_SIZE], machine[TEXT_SIZE], build[TEXT_SIZE];
        double port, unit, poll_period_s, word_order;
    } modbus;
    char written[WRITTEN_COUNT][PLAIN_NAME_SIZE];
    struct mapping mapping;
};

bool bridge_config_parse(const char *text, const char *path, struct bridge_config *config,
                         struct error *err);

/* It points into the configuration. */
struct client bridge_client(const struct bridge_config *config);
