#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/messages.h"
#include "proto/wire/packed_path.h"

static void print_alerts(const json_t *alerts)
{
    size_t index = 0;
    const json_t *alert = NULL;
    json_array_foreach (alerts, index, alert) {
        printf("  alert        %s (%s, %s): ", json_text_at(alert, "name"),
               json_text_at(alert, "severity"), json_text_at(alert, "state"));
        print_text(stdout, json_text_at(alert, "text"));
        putchar('\n');
    }
}

static void print_labelled(const char *label, const json_t *body)
{
    if (json_object_size(body) == 0)
        return;
    printf("  %-12s", label);
    print_quantities(stdout, body);
    if (*json_text_at(body, "quality"))
        printf(" (%s, at %.2f s)", json_text_at(body, "quality"), json_number_at(body, "t_s"));
    putchar('\n');
}

static void print_machine(const char *name, const json_t *machine)
{
    const json_t *calibration = json_object_get(machine, "calibration");
    printf("%s: %s, %.0f samples in build \"", name, json_text_at(machine, "mode"),
           json_number_at(machine, "samples"));
    print_text(stdout, json_text_at(machine, "build"));
    printf("\", with a %s twin\n", json_text_at(machine, "twin"));
    print_labelled("prediction", json_object_get(machine, "prediction"));
    print_labelled("targets", json_object_get(machine, "targets"));
    print_labelled("setpoint", json_object_get(machine, "setpoint"));
    if (strcmp(json_text_at(calibration, "state"), "none") != 0)
        printf("  calibration  absorptivity %.3f, %s\n",
               json_number_at(calibration, "absorptivity"), json_text_at(calibration, "state"));
    print_alerts(json_object_get(machine, "alerts"));
}

static void print_reply(json_t *reply)
{
    if (*json_text_at(reply, "done"))
        puts(json_text_at(reply, "done"));
    if (!json_object_get(reply, "machines"))
        return;
    printf("meltwind %s: %.0f samples taken, %.0f late, %.0f messages dropped\n",
           json_text_at(reply, "version"), json_number_at(reply, "samples"),
           json_number_at(reply, "late"), json_number_at(reply, "dropped"));
    const char *name = NULL;
    json_t *machine = NULL;
    json_object_foreach (json_object_get(reply, "machines"), name, machine)
        print_machine(name, machine);
}

/* The files are read here, since the daemon may be on another host. */
static json_t *ask(struct client *client, json_t *request, const char *job_path,
                   const char *toolpath, struct error *err)
{
    struct job job;
    if (!read_job(job_path, &job, err))
        return NULL;
    if (job_path) {
        char *text = job_as_written(job_path, err);
        if (!text)
            return NULL;
        json_object_set_new(request, "job", json_string(text));
        char *name = allocate_text("%s", job_path);
        text_make_printable(name);
        json_object_set_new(request, "job_name", json_string(name));
        free(name);
        free(text);
    }
    struct input_file input = {0};
    const struct path *path = NULL;
    bool ok =
        !toolpath || (open_input(&input, toolpath, &job, err) && (path = input_path(&input, err)) &&
                      (path->count <= MOST_PACKED_POINTS ||
                       refuse(err, "%s has %zu moves, and the daemon takes at most %d", toolpath,
                              path->count, MOST_PACKED_POINTS)));
    json_t *reply = ok ? client_request(client, json_incref(request), path, err) : NULL;
    input_close(&input);
    return reply;
}

static json_t *request_of(struct operands words, struct error *err)
{
    json_t *list = json_array();
    for (int i = 0; i < words.count; i++)
        if (json_array_append_new(list, json_string(words.at[i])) != 0) {
            error_set(err, true, "\"%s\" is not UTF-8 text", words.at[i]);
            json_decref(list);
            return NULL;
        }
    return json_pack("{so}", "words", list);
}

bool command_ctl(int argc, char **argv, struct error *err)
{
    struct client client = {0};
    const char *job_path = NULL;
    const char *toolpath = NULL;
    bool as_json = false;
    const struct option_spec options[] = {
        CONTROL_OPTION(client),
        KEY_OPTIONS(client),
        {"job", 'j', "FILE", "For load: the next build's job", option_text, &job_path},
        {"toolpath", 0, "FILE", "For load: its path, to look ahead on", option_text, &toolpath},
        {"timeout", 0, "SECONDS", "To wait for an answer (5)", option_number, &client.patience_s,
         ALLOWING(0.01, 3600)},
        JSON_OPTION(&as_json),
        {0}};
    struct operands words = options_parse(
        &(struct usage){
            "COMMAND [MACHINE] [ARGUMENT...]",
            "Talk to the daemon.\v"
            "Commands:\n"
            "  status [MACHINE]                 its state and its standing alerts\n"
            "  target MACHINE OUTPUT=VALUE...   what to hold; a value of none clears it\n"
            "  set MACHINE KEY=VALUE...         bands, bounds, slew rates and sensors\n"
            "  load MACHINE                     with --job and --toolpath, for next builds\n"
            "  forget MACHINE                   undo target, set and load: the file applies\n"
            "  arm MACHINE, disarm MACHINE      whether controllers may act on setpoints\n"
            "  confirm MACHINE                  a doubtful twin, or a paused clock, is right\n"
            "  ack MACHINE [ALERT]              acknowledge one alert, or all\n"
            "  shelve MACHINE ALERT [SECONDS]   silence it for a time (600; 0 ends that)\n\n"
            "Example:\n  meltwin ctl target m1 depth_mm=1.2",
            1, INT_MAX, options},
        argc, argv);
    if ((job_path || toolpath) && strcmp(words.at[0], "load") != 0)
        return refuse(err, "--job and --toolpath go with load");

    json_t *request = request_of(words, err);
    json_t *reply = request ? ask(&client, request, job_path, toolpath, err) : NULL;
    if (reply && as_json)
        print_json(stdout, json_incref(reply));
    else if (reply)
        print_reply(reply);
    bool ok = reply != NULL;
    json_decref(reply);
    json_decref(request);
    client_release(&client);
    return ok;
}
