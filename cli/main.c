#include <string.h>

#include "cli/command.h"
#include "proto/base/memory.h"

static const struct {
    const char *name, *about;
    command *run;
} commands[] = {
    {"info", "Say how long a toolpath or run takes, and where it goes", command_info},
    {"simulate", "Make a run with the finite-element solver", command_simulate},
    {"predict", "Make a run with the twin", command_predict},
    {"plan", "Write G-code with the power scheduled to hold a target", command_plan},
    {"replay", "Send a run to the daemon as telemetry", command_replay},
    {"plant", "Be a machine, with the solver, that obeys the daemon", command_plant},
    {"watch", "Show what the daemon publishes", command_watch},
    {"ctl", "Talk to the daemon: status, targets, arming and alerts", command_ctl},
    {"builds", "List and export what the daemon has recorded", command_builds},
    {"keygen", "Make a key pair for a secured daemon", command_keygen},
    {"learn", "Make a model for a job: campaign, train and evaluate", command_learn},
    {"campaign", "Simulate many builds, for training or testing", command_campaign},
    {"train", "Train a network on runs", command_train},
    {"evaluate", "Score a model on runs", command_evaluate},
};

static void print_commands(FILE *file)
{
    fputs("Usage: meltwin COMMAND [OPTION...]\n"
          "A digital twin of the melt pool in directed energy deposition.\n\n",
          file);
    for (int i = 0; i < COUNT_OF(commands); i++)
        fprintf(file, "  %-10s%s\n", commands[i].name, commands[i].about);
    fputs("\nEach command has --help. For example:\n  meltwin predict part.gcode -o run.csv\n", file);
}

int main(int argc, char **argv)
{
    const char *wanted = argc > 1 ? argv[1] : "";
    for (int i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(wanted, commands[i].name) != 0)
            continue;
        char name[32];
        struct error err = {0};
        snprintf(name, sizeof name, "meltwin %s", wanted);
        argv[1] = name;
        if (commands[i].run(argc - 1, argv + 1, &err))
            return EXIT_SUCCESS;
        remark("%s", err.text);
        return exit_status_of(&err);
    }
    if (strcmp(wanted, "--version") == 0 || strcmp(wanted, "-V") == 0) {
        puts("meltwin " MELTWIN_VERSION);
        return EXIT_SUCCESS;
    }
    bool asked = strcmp(wanted, "--help") == 0 || strcmp(wanted, "-h") == 0 ||
                 strcmp(wanted, "help") == 0;
    if (*wanted && !asked)
        remark("there is no command \"%s\"", wanted);
    print_commands(asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : EXIT_BAD_INPUT;
}
