#include <stdlib.h>

#include "cli/command.h"

static const struct subcommand commands[] = {
    {"info", "Say how long a toolpath or run takes, and where it goes", command_info},
    {"simulate", "Make a run with the finite-element solver", command_simulate},
    {"predict", "Make a run with the twin", command_predict},
    {"plan", "Write G-code with the power scheduled to hold a target", command_plan},
    {"replay", "Send a run to the daemon as telemetry", command_replay},
    {"plant", "Be a machine, with the solver, that obeys the daemon", command_plant},
    {"watch", "Show what the daemon publishes", command_watch},
    {"ctl", "Talk to the daemon: status, targets, arming and alerts", command_ctl},
    {"builds", "List and export what the daemon has recorded", command_builds},
    {"report", "Write an HTML page about a run or a recorded build", command_report},
    {"keygen", "Make a key pair for a secured daemon", command_keygen},
    {"learn", "Make a model for a job: campaign, train and evaluate", command_learn},
    {"campaign", "Simulate many builds, for training or testing", command_campaign},
    {"train", "Train a network on runs", command_train},
    {"evaluate", "Score a model on runs", command_evaluate},
    {"paper", "Reproduce the surrogate paper's comparison", command_paper},
    {"beads", "From trial beads to machine settings", command_beads},
    {0},
};

int main(int argc, char **argv)
{
    static char name[] = "meltwin";
    struct error err = {0};
    argv[0] = name;
    if (dispatch(commands, "A digital twin of the melt pool in directed energy deposition.",
                 "meltwin predict part.gcode -o run.csv", argc, argv, &err))
        return EXIT_SUCCESS;
    remark("%s", err.text);
    return exit_status_of(&err);
}
