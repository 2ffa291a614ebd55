#include "cli/messages.h"

/* When each machine's last prediction and setpoint were shown. */
static bool is_due(json_t *shown, const struct received *message, double period_s)
{
    char key[TOPIC_SIZE];
    topic_write(key, message->topic, message->machine);
    double t_s = json_number_at(message->body, "t_s");
    if (message->topic == TOPIC_ALERT || fabs(t_s - json_number_at(shown, key)) < period_s - 1e-6)
        return message->topic == TOPIC_ALERT;
    json_object_set_new(shown, key, json_from_number(t_s));
    return true;
}

static void print_as_json(const struct received *message)
{
    json_t *line =
        json_pack("{ss ss}", "topic", topic_names[message->topic], "machine", message->machine);
    json_object_update_missing(line, message->body);
    json_dumpf(line, stdout, JSON_COMPACT | JSON_REAL_PRECISION(16));
    putchar('\n');
    json_decref(line);
}

bool command_watch(int argc, char **argv, struct error *err)
{
    struct client client = {0};
    const char *machine = NULL;
    bool as_json = false;
    bool only_alerts = false;
    double period_s = 0;
    int count = 0;
    const struct option_spec options[] = {
        PUBLISH_OPTION(client),
        KEY_OPTIONS(client),
        MACHINE_OPTION(&machine, "Only this machine"),
        {"alerts", 0, NULL, "Only alerts", option_flag, &only_alerts},
        {"every", 0, "SECONDS", "At most one prediction and setpoint of a machine in this time",
         option_number, &period_s, ALLOWING(0, 1e6)},
        {"count", 'n', "LINES", "Stop after this many", option_count, &count, ALLOWING(1, 2e9)},
        {"json", 0, NULL, "Print each message as a line of JSON", option_flag, &as_json},
        {0}};
    options_parse(&(struct usage){NULL,
                                  "Show what the daemon publishes, until interrupted.\v"
                                  "Example:\n  meltwin watch --machine m1 --every 1",
                                  0, 0, options},
                  argc, argv);

    bool ok = client_subscribe(&client, only_alerts ? TOPIC_ALERT : TOPIC_COUNT, machine, err);
    if (ok && !client_await_publisher(&client, err))
        remark("%s Still waiting.", err->text);
    json_t *shown = json_object();
    for (long lines = 0; ok && (count == 0 || lines < count);) {
        struct received message;
        if (!client_receive(&client, 0, &message)) {
            ok = fflush(stdout) == 0 || fail(err, "cannot write to standard output");
            if (!client_receive(&client, 60, &message))
                continue;
        }
        if (is_due(shown, &message, period_s)) {
            if (as_json)
                print_as_json(&message);
            else
                show_message(stdout, &message);
            lines++;
        }
        json_decref(message.body);
    }
    json_decref(shown);
    client_release(&client);
    return ok;
}
