#include "bridge/config.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "proto/files/disk.h"

static const struct choice word_orders[] = {
    {"abcd", ORDER_ABCD}, {"cdab", ORDER_CDAB}, {"badc", ORDER_BADC}, {"dcba", ORDER_DCBA}, {0}};

// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot be put in parentheses
#define KEY(section, key, type, low, high)                                            \
    {                                                                                 \
#section, #key, &type##_setting, offsetof(struct bridge_config, section.key), \
        {                                                                             \
            low, high                                                                 \
        }                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define TEXT(section, key) KEY(section, key, text, 0, TEXT_SIZE - 1)
#define WRITTEN(key, index)                                                          \
    {                                                                                \
        "write", key, &text_setting, offsetof(struct bridge_config, written[index]), \
        {                                                                            \
            0, PLAIN_NAME_SIZE - 1                                                   \
        }                                                                            \
    }

static const struct setting settings[] = {
    TEXT(daemon, telemetry),
    TEXT(daemon, publish),
    TEXT(daemon, key),
    TEXT(daemon, server_key),
    TEXT(mqtt, host),
    KEY(mqtt, port, number, 1, 65535),
    TEXT(mqtt, prefix),
    TEXT(mqtt, client_id),
    TEXT(mqtt, username),
    TEXT(mqtt, password_file),
    KEY(mqtt, tls, switch, 0, 0),
    TEXT(mqtt, ca_file),
    TEXT(mqtt, certificate_file),
    TEXT(mqtt, key_file),
    KEY(mqtt, prediction_period_s, number, 0, 3600),
    TEXT(modbus, host),
    KEY(modbus, port, number, 1, 65535),
    KEY(modbus, unit, number, 0, 255),
    TEXT(modbus, machine),
    TEXT(modbus, build),
    KEY(modbus, poll_period_s, number, 0.002, 2),
    {"modbus", "word_order", &choice_setting, offsetof(struct bridge_config, modbus.word_order),
     .choices = word_orders},
    WRITTEN("power_w", 0),
    WRITTEN("speed_mm_s", 1),
    WRITTEN("wire_feed_mm_s", 2),
    WRITTEN("valid", WRITTEN_VALID),
    WRITTEN("heartbeat", WRITTEN_HEARTBEAT),
};

/* The same at each start, so that the broker ends the old connection, and publishes its will,
 * before the new one says that it is online. MQTT promises only 23 letters and digits. */
static void make_client_id(struct bridge_config *config, const char *path)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    char *file = realpath(path, NULL);
    char *identity = allocate_text("%s %s", host, file ? file : path);
    snprintf(config->mqtt.client_id, TEXT_SIZE, "meltwin%016llx",
             (unsigned long long)bytes_hash(identity, strlen(identity)));
    free(identity);
    free(file);
}

bool bridge_config_parse(const char *text, const char *path, struct bridge_config *config,
                         struct error *err)
{
    *config = (struct bridge_config){.mqtt = {.prefix = "meltwin", .port = NAN},
                                     .modbus = {.port = 502, .unit = 1, .poll_period_s = 0.02}};
    struct setting all[COUNT_OF(settings) + MAPPING_SETTINGS];
    memcpy(all, settings, sizeof settings);
    mapping_settings(all + COUNT_OF(settings), offsetof(struct bridge_config, mapping));
    struct ini ini;
    bool ok =
        ini_read(text, path, &ini, err) && settings_apply(all, COUNT_OF(all), &ini, config, err);
    ini_release(&ini);

    if (!*config->mqtt.client_id)
        make_client_id(config, path);
    char *paths[] = {
        config->daemon.key,   config->daemon.server_key,     config->mqtt.password_file,
        config->mqtt.ca_file, config->mqtt.certificate_file, config->mqtt.key_file};
    for (int i = 0; i < COUNT_OF(paths); i++)
        disk_resolve(paths[i], TEXT_SIZE, path);
    return ok && (!*config->mqtt.host != !*config->modbus.host ||
                  refuse(err, "%s: expected a host under either [mqtt] or [modbus]", path));
}

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

struct client bridge_client(const struct bridge_config *config)
{
    return (struct client){.telemetry_endpoint = or_null(config->daemon.telemetry),
                           .publish_endpoint = or_null(config->daemon.publish),
                           .key_path = or_null(config->daemon.key),
                           .server_key = or_null(config->daemon.server_key),
                           .is_lossy = true};
}
