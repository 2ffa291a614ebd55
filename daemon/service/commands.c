#include "daemon/service/commands.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "proto/wire/packed_path.h"

enum { MOST_WORDS = 64, LONGEST_WORD = 256 };

static const struct range shelf_s = {0, 86400};
static const double usual_shelf_s = 600;

struct request {
    struct fleet *fleet;
    struct station *station;
    struct machine *machine;
    const json_t *whole;
    zmq_msg_t *toolpath; /* empty if there is none */
    const char *arguments[MOST_WORDS];
    int count;
    double host_s;
};

static bool assign(const struct request *request, const char *key_suffix, struct error *err)
{
    struct station *station = request->station;
    struct machine_settings settings = *machine_settings(request->machine);
    json_t *assignments = json_object();
    bool ok = true;
    for (int i = 0; ok && i < request->count; i++) {
        const char *argument = request->arguments[i];
        ok = (*key_suffix ? machine_settings_aim : machine_settings_assign)(&settings, argument,
                                                                            err);
        int length = (int)strcspn(argument, "= \t");
        char *key = allocate_text("%.*s%s", length, argument, key_suffix);
        for (char *c = key; *c; c++)
            *c = (char)tolower((unsigned char)*c);
        if (ok)
            json_object_set_new(assignments, key, json_string(strchr(argument, '=') + 1));
        free(key);
    }
    const struct machine_settings *file =
        config_settings_of(request->fleet->config, machine_name(request->machine));
    ok = ok && machine_settings_keep_within(&settings, file, err) &&
         machine_change_settings(request->machine, &settings, err);
    if (ok) {
        json_object_update(station->assignments, assignments);
        station_record_settings(station);
        station_note_settings(station);
        machine_consider_search(request->machine);
    }
    json_decref(assignments);
    return ok;
}

static bool target(const struct request *request, struct error *err)
{
    return assign(request, "_target", err);
}

static bool set(const struct request *request, struct error *err)
{
    return assign(request, "", err);
}

static bool load(const struct request *request, struct error *err)
{
    const char *job = json_string_value(json_object_get(request->whole, "job"));
    const char *job_name = json_text_at(request->whole, "job_name");
    struct path path;
    if (!path_unpack(zmq_msg_data(request->toolpath), zmq_msg_size(request->toolpath), &path,
                     err) ||
        !fleet_load(request->fleet, request->station, job, *job_name ? job_name : "job", path, err))
        return false;
    station_record_load(request->station);
    return true;
}

static bool forget(const struct request *request, struct error *err)
{
    fleet_reset(request->fleet, request->station);
    return true;
}

static bool arm(const struct request *request, struct error *err)
{
    int armed = fleet_armed_count(request->fleet);
    if (!machine_is_armed(request->machine) && armed >= request->fleet->config->daemon.most_armed)
        return refuse(err,
                      "%d machines are armed already, which is all that the optimiser can serve "
                      "(most_armed in the configuration)",
                      armed);
    if (!machine_arm(request->machine, err))
        return false;
    station_record_settings(request->station);
    return true;
}

static bool disarm(const struct request *request, struct error *err)
{
    machine_disarm(request->machine, NULL);
    return true;
}

static bool confirm(const struct request *request, struct error *err)
{
    machine_confirm(request->machine);
    return true;
}

static bool acknowledge(const struct request *request, struct error *err)
{
    return alarms_acknowledge(machine_alarms(request->machine),
                              request->count ? request->arguments[0] : NULL, err);
}

static bool shelve(const struct request *request, struct error *err)
{
    double duration_s = usual_shelf_s;
    return (request->count < 2 ||
            setting_number(request->arguments[1], shelf_s, &duration_s, err)) &&
           alarms_shelve(machine_alarms(request->machine), request->arguments[0],
                         request->host_s + duration_s, err);
}

static const struct verb {
    const char *name, *form, *done;
    int least, most; /* arguments after the machine */
    bool admits;     /* it may come before the machine's first sample */
    bool (*obey)(const struct request *request, struct error *err);
} verbs[] = {
    {"target", "OUTPUT=VALUE...", "has its new targets", 1, MOST_WORDS, true, target},
    {"set", "KEY=VALUE...", "has its new settings", 1, MOST_WORDS, true, set},
    {"load", "", "will use that from its next build", 0, 0, true, load},
    {"forget", "", "is as the configuration has it", 0, 0, false, forget},
    {"arm", "", "is armed", 0, 0, true, arm},
    {"disarm", "", "is advisory", 0, 0, false, disarm},
    {"confirm", "", "is trusted again", 0, 0, false, confirm},
    {"ack", "[ALERT]", "has had its alerts acknowledged", 0, 1, false, acknowledge},
    {"shelve", "ALERT [SECONDS]", "has had that alert shelved", 1, 2, false, shelve},
};

static json_t *status_reply(const struct fleet *fleet, const char *name, const struct asker *asker,
                            double host_s, struct error *err)
{
    bool ok = (asker->may_read || asker->may_control ||
               refuse(err, "the key of %s may not read", asker->key)) &&
              (!name || fleet_find(fleet, name) ||
               refuse(err, "there is no machine called \"%s\"", name));
    if (!ok)
        return NULL;
    json_t *reply = json_from_totals(&fleet->resources.totals);
    for (size_t i = 0; i < fleet->count; i++) {
        struct machine_status status;
        machine_status(fleet->stations[i]->machine, host_s, &status);
        if (!name || strcmp(name, status.name) == 0)
            json_object_set_new(json_object_get(reply, "machines"), status.name,
                                json_from_status(&status));
    }
    return reply;
}

static bool check_may_control(const struct asker *asker, struct error *err)
{
    if (asker->may_control)
        return true;
    if (*asker->key)
        return refuse(err, "the key of %s may not control", asker->key);
    return refuse(err,
                  "%s may not control; only root, the daemon's own user and the members of its "
                  "control_group may",
                  *asker->user ? asker->user : "a user who has hung up, or is not on this host,");
}

static json_t *obey(struct request *request, const struct verb *verb, const char *name,
                    const struct asker *asker, struct error *err)
{
    struct fleet *fleet = request->fleet;
    bool is_new = name && !fleet_find(fleet, name);
    bool ok = check_may_control(asker, err) &&
              ((name && request->count >= verb->least && request->count <= verb->most) ||
               refuse(err, "expected %s MACHINE %s", verb->name, verb->form)) &&
              machine_name_check(name, strlen(name), err) &&
              (!is_new || verb->admits || refuse(err, "there is no machine called \"%s\"", name)) &&
              (request->station = fleet_admit(fleet, name, request->host_s, err));
    if (!ok)
        return NULL;
    request->machine = request->station->machine;
    if (!verb->obey(request, err)) {
        if (is_new)
            fleet_remove(fleet, request->station);
        return NULL;
    }
    request->station->active_host_s = request->host_s;
    station_record_command(request->station, json_pack("{sO ss ss}", "words",
                                                       json_object_get(request->whole, "words"),
                                                       "key", asker->key, "user", asker->user));
    log_line(LOG_NOTICE, "%s %s, by %s %s", name, verb->done,
             *asker->key ? "the key of" : "the user", *asker->key ? asker->key : asker->user);
    return json_pack("{ss++}", "done", name, " ", verb->done);
}

/* A misspelt key would otherwise be passed over, and a machine run without its job. */
static bool check_keys(json_t *whole, struct error *err)
{
    static const char *const known[] = {"words", "job", "job_name"};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (whole, key, value) {
        bool is_known = false;
        for (int i = 0; i < COUNT_OF(known); i++)
            is_known |= strcmp(key, known[i]) == 0;
        if (!is_known)
            return refuse(err, "a request has no key \"%s\"; expected words, job or job_name", key);
        if (strcmp(key, "words") != 0 && !json_is_string(value))
            return refuse(err, "%s must be text", key);
    }
    return true;
}

static json_t *dispatch(struct request *request, const struct asker *asker, struct error *err)
{
    const json_t *words = json_object_get(request->whole, "words");
    bool ok = json_array_size(words) > 0 && json_array_size(words) <= MOST_WORDS;
    for (size_t i = 0; ok && i < json_array_size(words); i++) {
        const json_t *word = json_array_get(words, i);
        ok = json_is_string(word) && json_string_length(word) <= LONGEST_WORD;
        if (i >= 2)
            request->arguments[request->count++] = json_string_value(word);
    }
    if (!ok) {
        error_set(
            err, true,
            "expected JSON such as {\"words\": [\"status\"]}, with at most %d words of %d bytes",
            MOST_WORDS, LONGEST_WORD);
        return NULL;
    }
    const char *command = json_string_value(json_array_get(words, 0));
    const char *name = json_string_value(json_array_get(words, 1));
    if (strcmp(command, "status") == 0)
        return status_reply(request->fleet, name, asker, request->host_s, err);
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++)
        if (strcmp(command, verb->name) == 0)
            return obey(request, verb, name, asker, err);
    error_set(err, true, "there is no command \"%s\"; `meltwin ctl --help` lists them", command);
    return NULL;
}

json_t *command_answer(struct fleet *fleet, const struct asker *asker, struct frames *frames,
                       double host_s)
{
    struct error err;
    size_t size = zmq_msg_size(&frames->head);
    json_t *reply = NULL;
    if (message_size_check(size, &err)) {
        json_t *whole = json_loadb(zmq_msg_data(&frames->head), size, 0, NULL);
        struct request request = {
            .fleet = fleet, .whole = whole, .toolpath = &frames->body, .host_s = host_s};
        reply = check_keys(whole, &err) ? dispatch(&request, asker, &err) : NULL;
        json_decref(whole);
    }
    return reply ? reply : json_pack("{ss}", "error", err.text);
}
