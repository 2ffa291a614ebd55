#include "sim/replay.h"
#include "cli/comparison.h"

/* For the last predictions to come. */
static const double patience_s = 1;

struct comparing {
    struct comparison comparison;
    struct client *client;
};

static bool take_message(struct comparing *comparing, double timeout_s)
{
    struct received message;
    if (!client_receive(comparing->client, timeout_s, &message))
        return false;
    comparison_add_message(&comparing->comparison, &message);
    json_decref(message.body);
    return true;
}

static void compare_row(void *context, const struct row *row)
{
    struct comparing *comparing = context;
    comparison_add_row(&comparing->comparison, row);
    while (take_message(comparing, 0))
        continue;
}

static bool replay_and_compare(struct replay replay, double period_s, struct input_file *input,
                               struct client *client, struct error *err)
{
    struct comparing comparing = {{period_s}, client};
    replay.sent = compare_row;
    replay.context = &comparing;
    bool ok = client_subscribe(client, TOPIC_COUNT, replay.machine, err) &&
              client_await_publisher(client, err) && replay_run(&replay, input, client, err);
    while (ok && comparing.comparison.answered < comparing.comparison.count &&
           take_message(&comparing, patience_s))
        continue;
    comparison_finish(&comparing.comparison);
    return ok;
}

bool command_replay(int argc, char **argv, struct error *err)
{
    struct client client = {0};
    struct replay replay = {.machine = "m1", .speed = 1};
    const char *job_path = NULL;
    bool compares = false;
    double period_s = 1;
    const struct option_spec options[] = {
        MACHINE_OPTION(&replay.machine, "The machine to speak as (m1)"),
        BUILD_OPTION(&replay.build),
        {"speed", 0, "X", "Times real time (1); 0 is as fast as the daemon can take it",
         option_number, &replay.speed, ALLOWING(0, 1e12)},
        JOB_OPTION(&job_path),
        TELEMETRY_OPTION(client),
        COMPARE_OPTIONS(&compares, &period_s),
        PUBLISH_OPTION(client),
        KEY_OPTIONS(client),
        {0}};
    struct operands operands = options_parse(
        &(struct usage){"RUN",
                        "Send a run, or a toolpath, to the daemon as telemetry. It waits for the "
                        "daemon, so no sample is lost on the way.\v"
                        "Example:\n  meltwin replay run.csv --machine m1 --speed 10 --compare",
                        1, 1, options},
        argc, argv);

    char *build = new_build_name(operands.at[0]);
    replay.build = replay.build ? replay.build : build;
    struct job job;
    struct input_file input = {0};
    bool ok = read_job(job_path, &job, err) && open_input(&input, operands.at[0], &job, err) &&
              (compares ? replay_and_compare(replay, period_s, &input, &client, err)
                        : replay_run(&replay, &input, &client, err));
    input_close(&input);
    client_release(&client);
    free(build);
    return ok;
}
