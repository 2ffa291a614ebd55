#include "daemon/config/config.h"

#include <grp.h>
#include <string.h>

#include "base/memory.h"
#include "daemon/recording/reads.h"
#include "proto/files/disk.h"
#include "proto/wire/sockets.h"

enum { LARGEST_CONFIG_BYTES = 4 << 20, MOST_SECTIONS = 4096 };

static bool check_endpoints(const char *list, struct error *err)
{
    for (char endpoint[ENDPOINT_SIZE]; list_next(&list, endpoint, sizeof endpoint);)
        if (!endpoint_check(endpoint, err))
            return false;
    return true;
}

static bool parse_endpoint(const struct setting *setting, char *text, void *value,
                           struct error *err)
{
    return text_setting.parse(setting, text, value, err) && endpoint_check(value, err);
}

static bool parse_endpoints(const struct setting *setting, char *text, void *value,
                            struct error *err)
{
    return text_setting.parse(setting, text, value, err) && check_endpoints(value, err);
}

static bool parse_address(const struct setting *setting, char *text, void *value, struct error *err)
{
    return text_setting.parse(setting, text, value, err) && http_address_check(value, err);
}

static bool parse_group(const struct setting *setting, char *text, void *value, struct error *err)
{
    return text_setting.parse(setting, text, value, err) &&
           (getgrnam(value) || refuse(err, "this host has no group called \"%s\"", text));
}

static const struct setting_type group_setting = {parse_group}, endpoint_setting = {parse_endpoint},
                                 endpoints_setting = {parse_endpoints},
                                 address_setting = {parse_address};

#define KEY(key, field, type, low, high)                                         \
    {                                                                            \
        "daemon", key, &type##_setting, offsetof(struct daemon_settings, field), \
        {                                                                        \
            low, high                                                            \
        }                                                                        \
    }
#define TEXT(key, type, size) KEY(#key, key, type, 0, (size)-1)
#define NUMBER(key, field, low, high) KEY(key, field, number, low, high)

/* A retention of 0 is refused: to many it means "off", and it would delete everything. */
static const struct setting daemon_table[] = {
    TEXT(telemetry, endpoint, ENDPOINT_SIZE),
    TEXT(connect, endpoints, LIST_SIZE),
    TEXT(publish, endpoint, ENDPOINT_SIZE),
    TEXT(control, endpoint, ENDPOINT_SIZE),
    TEXT(http, address, ENDPOINT_SIZE),
    TEXT(http_hosts, text, LIST_SIZE),
    TEXT(state_dir, text, PATH_SIZE),
    TEXT(secret_key, text, PATH_SIZE),
    TEXT(control_group, group, ENDPOINT_SIZE),
    NUMBER("retention_days", retention.days, 1e-6, 1e5),
    NUMBER("retention_mb", retention.megabytes, 0.001, 1e9),
    NUMBER("most_machines", most_machines, 1, 4096),
    NUMBER("most_armed", most_armed, 0, 4096),
    NUMBER("idle_after_s", idle_after_s, 1, 1e9),
};

static const struct setting permission_table[] = {
    {"key", "public_key", &text_setting, offsetof(struct permission, key), {0, PATH_SIZE - 1}},
    {"key", "may_send", &text_setting, offsetof(struct permission, may_send), {0, LIST_SIZE - 1}},
    {"key", "may_read", &switch_setting, offsetof(struct permission, may_read)},
    {"key", "may_control", &switch_setting, offsetof(struct permission, may_control)},
};

bool list_next(const char **list, char *item, size_t size)
{
    static const char separators[] = ", \t";
    const char *start = *list + strspn(*list, separators);
    size_t length = strcspn(start, separators);
    snprintf(item, size, "%.*s", (int)length, start);
    *list = start + length;
    return length > 0;
}

bool list_has(const char *list, const char *wanted)
{
    for (char item[ENDPOINT_SIZE]; list_next(&list, item, sizeof item);)
        if (strcmp(item, wanted) == 0)
            return true;
    return false;
}

static void resolve_files(struct machine_settings *settings,
                          const struct machine_settings *inherited, const char *config_path)
{
    if (strcmp(settings->model, inherited->model) != 0)
        disk_resolve(settings->model, PATH_SIZE, config_path);
    if (strcmp(settings->job, inherited->job) != 0)
        disk_resolve(settings->job, PATH_SIZE, config_path);
}

static bool read_machine(const struct ini *section, struct machine_settings *settings,
                         struct error *err)
{
    struct machine_settings inherited = *settings;
    if (!machine_settings_read(section, settings, err))
        return false;
    resolve_files(settings, &inherited, section->source);
    return machine_settings_check(settings, err) || ini_fault(section, err);
}

static bool add_machine(struct config *config, const struct ini *section, struct error *err)
{
    const char *name = section->entries->label;
    bool is_usable =
        machine_name_check(name, strlen(name), err) &&
        (!config_machine(config, name) || refuse(err, "%s already has a section", name));
    if (!is_usable)
        return ini_fault(section, err);
    struct configured_machine *machine = &config->machines[config->machine_count++];
    snprintf(machine->name, sizeof machine->name, "%s", name);
    machine->line = section->entries->line;
    machine->settings = config->any_machine;
    return read_machine(section, &machine->settings, err);
}

static bool check_permission(const struct config *config, struct permission *permission,
                             const char *config_path, struct error *err)
{
    char written[PATH_SIZE];
    memcpy(written, permission->key, sizeof written);
    if (!*written)
        return refuse(err, "the section has no public_key");
    if (!key_check(written, err))
        disk_resolve(written, sizeof written, config_path);
    if (!public_key_read(written, permission->key, err))
        return false;
    for (const struct permission *other = config->permissions; other < permission; other++)
        if (strcmp(other->key, permission->key) == 0)
            return refuse(err, "its key is also that of [key %s]", other->name);
    const char *list = permission->may_send;
    for (char name[ENDPOINT_SIZE]; list_next(&list, name, sizeof name);)
        if (strcmp(name, "*") != 0 && !machine_name_check(name, strlen(name), err))
            return false;
    return true;
}

static bool add_permission(struct config *config, const struct ini *section, struct error *err)
{
    struct permission *permission = &config->permissions[config->permission_count++];
    snprintf(permission->name, sizeof permission->name, "%s", section->entries->label);
    return settings_apply(permission_table, COUNT_OF(permission_table), section, permission, err) &&
           (check_permission(config, permission, section->source, err) || ini_fault(section, err));
}

/* [machine] holds the defaults of every [machine NAME], wherever in the file it stands. */
static bool read_section(struct config *config, const struct ini *section, bool is_second_pass,
                         struct error *err)
{
    const struct ini_entry *heading = section->entries;
    bool is_machine = strcasecmp(heading->section, "machine") == 0;
    if (is_second_pass)
        return !is_machine || !*heading->label || add_machine(config, section, err);
    if (is_machine && !*heading->label)
        config->any_machine_line = heading->line;
    if (is_machine)
        return *heading->label || read_machine(section, &config->any_machine, err);
    if (strcasecmp(heading->section, "key") == 0)
        return add_permission(config, section, err);
    if (strcasecmp(heading->section, "daemon") == 0)
        return settings_apply(daemon_table, COUNT_OF(daemon_table), section, &config->daemon, err);
    error_set(err, true, "expected [daemon], [machine], [machine NAME] or [key NAME]");
    return ini_fault(section, err);
}

bool config_parse(const char *text, const char *path, struct config *config, struct error *err)
{
    *config = (struct config){
        .daemon = {DEFAULT_TELEMETRY, DEFAULT_PUBLISH, DEFAULT_CONTROL, "127.0.0.1:7780",
                   .retention = {NAN, NAN}, .most_machines = 256, .most_armed = 8,
                   .idle_after_s = 21600},
        .any_machine = machine_settings_default(),
        .path = path,
    };
    struct ini ini;
    bool ok = ini_read(text, path, &ini, err);
    size_t sections = 1;
    for (int i = 0; i < ini.count; i++)
        sections += !ini.entries[i].key;
    ok = ok && (sections <= MOST_SECTIONS ||
                refuse(err, "%s has more than %d sections", path, MOST_SECTIONS));
    config->machines = allocate(ok ? sections : 0, sizeof *config->machines);
    config->permissions = allocate(ok ? sections : 0, sizeof *config->permissions);
    for (int pass = 0; pass < 2; pass++)
        for (int first = 0; ok && first < ini.count;) {
            struct ini section = ini_section_at(&ini, first);
            ok = read_section(config, &section, pass, err);
            first += section.count;
        }
    ini_release(&ini);
    disk_resolve(config->daemon.state_dir, PATH_SIZE, path);
    disk_resolve(config->daemon.secret_key, PATH_SIZE, path);
    return ok;
}

static bool override(char *setting, size_t size, const char *text, struct error *err)
{
    return !text || (size_t)snprintf(setting, size, "%s", text) < size ||
           refuse(err, "\"%.40s...\" is longer than %zu characters", text, size - 1);
}

/* A machine whose section names its own file keeps it. */
static bool override_files(struct config *config, const struct overrides *overrides,
                           struct error *err)
{
    const struct machine_settings before = config->any_machine;
    for (int i = -1; i < config->machine_count; i++) {
        struct machine_settings *settings =
            i < 0 ? &config->any_machine : &config->machines[i].settings;
        if ((strcmp(settings->model, before.model) == 0 &&
             !override(settings->model, PATH_SIZE, overrides->model, err)) ||
            (strcmp(settings->job, before.job) == 0 &&
             !override(settings->job, PATH_SIZE, overrides->job, err)))
            return false;
    }
    return true;
}

/* The command line's have not been through the table. */
static bool check_addresses(const struct daemon_settings *daemon, struct error *err)
{
    const char *bound[] = {daemon->telemetry, daemon->publish, daemon->control};
    for (int i = 0; i < COUNT_OF(bound); i++) {
        if (!endpoint_check(bound[i], err))
            return false;
        if (strcmp(bound[i], bound[(i + 1) % COUNT_OF(bound)]) == 0)
            return refuse(
                err, "telemetry, publish and control each need their own endpoint, and two are %s",
                bound[i]);
    }
    return check_endpoints(daemon->connect, err) && http_address_check(daemon->http, err);
}

static bool check_exposure(const struct config *config, struct error *err)
{
    const struct daemon_settings *daemon = &config->daemon;
    if (*daemon->secret_key)
        return config->permission_count > 0 ||
               refuse(err,
                      "there is a secret_key but no [key NAME] section, so nobody could connect");
    if (config->permission_count > 0)
        return refuse(err, "there are [key NAME] sections but no secret_key under [daemon]");
    const char *lists[] = {daemon->telemetry, daemon->connect, daemon->publish, daemon->control};
    for (int i = 0; i < COUNT_OF(lists); i++)
        for (char endpoint[ENDPOINT_SIZE]; list_next(&lists[i], endpoint, sizeof endpoint);)
            if (!endpoint_is_local(endpoint))
                return refuse(err,
                              "%s is not a loopback endpoint, so it needs CURVE: make keys with "
                              "`meltwin keygen`, then give secret_key under [daemon] and a [key "
                              "NAME] section for each peer",
                              endpoint);
    return true;
}

bool config_load(const struct overrides *overrides, struct config *config, struct error *err)
{
    *config = (struct config){0};
    char *text = overrides->config ? disk_read_text(overrides->config, LARGEST_CONFIG_BYTES, err)
                                   : allocate_text("%s", "");
    char *state_folder = default_state_folder();
    struct daemon_settings *daemon = &config->daemon;
    bool ok =
        text && config_parse(text, overrides->config ? overrides->config : "", config, err) &&
        override(daemon->telemetry, ENDPOINT_SIZE, overrides->telemetry, err) &&
        override(daemon->connect, LIST_SIZE, overrides->connect, err) &&
        override(daemon->publish, ENDPOINT_SIZE, overrides->publish, err) &&
        override(daemon->control, ENDPOINT_SIZE, overrides->control, err) &&
        override(daemon->http, ENDPOINT_SIZE, overrides->http, err) &&
        override(daemon->state_dir, PATH_SIZE, *daemon->state_dir ? NULL : state_folder, err) &&
        override(daemon->state_dir, PATH_SIZE, overrides->state_dir, err) &&
        override_files(config, overrides, err) && check_addresses(daemon, err) &&
        check_exposure(config, err) &&
        (!*daemon->secret_key || key_pair_read(daemon->secret_key, &config->keys, err));
    free(state_folder);
    free(text);
    return ok;
}

void config_release(struct config *config)
{
    free(config->machines);
    free(config->permissions);
}

bool config_may_replace(const struct config *next, const struct config *running, struct error *err)
{
    for (const struct setting *s = daemon_table; s < daemon_table + COUNT_OF(daemon_table); s++)
        if (s->type != &number_setting && s->type != &group_setting &&
            strcmp((const char *)&next->daemon + s->offset,
                   (const char *)&running->daemon + s->offset) != 0)
            return refuse(err, "%s can only change with a restart", s->key);
    return strcmp(next->keys.secret_key, running->keys.secret_key) == 0 ||
           refuse(err, "the secret key can only change with a restart");
}

const struct configured_machine *config_machine(const struct config *config, const char *name)
{
    for (int i = 0; i < config->machine_count; i++)
        if (strcmp(config->machines[i].name, name) == 0)
            return &config->machines[i];
    return NULL;
}

const struct machine_settings *config_settings_of(const struct config *config, const char *name)
{
    const struct configured_machine *machine = config_machine(config, name);
    return machine ? &machine->settings : &config->any_machine;
}
