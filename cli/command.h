/* What the subcommands share. Each has a file of its own, and a line in main.c. */
#pragma once

#include <jansson.h>

#include "base/options.h"
#include "models/surrogate/model.h"
#include "proto/toolpath/input.h"

/* argv[0] is the command's whole name, as in "meltwin simulate". */
typedef bool command(int argc, char **argv, struct error *err);

command command_beads, command_paper, command_report, command_builds, command_keygen,
    command_campaign, command_ctl, command_evaluate, command_info, command_learn, command_plan,
    command_plant, command_predict, command_replay, command_simulate, command_train, command_watch;

struct subcommand {
    const char *name, *about;
    command *run;
};

/* Runs the one that argv[1] names, or answers --help or --version. The list ends with a NULL name.
 */
bool dispatch(const struct subcommand *list, const char *about, const char *example, int argc,
              char **argv, struct error *err);

#define MAPPING_OPTION(target)                                                              \
    {                                                                                       \
        "job", 'j', "FILE", "A file whose [mapping] names the columns", option_text, target \
    }
#define JOB_OPTION(target)                                                                   \
    {                                                                                        \
        "job", 'j', "FILE", "The material, beam, substrate and dialect", option_text, target \
    }
#define MODEL_OPTION(target)                                                                     \
    {                                                                                            \
        "model", 'm', "FILE", "The model (the built-in one, for Ti-6Al-4V)", option_text, target \
    }
#define MODEL_OUTPUT_OPTION(target)                                                         \
    {                                                                                       \
        "output", 'o', "MODEL", "Where to save it (model.safetensors)", option_text, target \
    }
#define OUTPUT_OPTION(target)                                                                  \
    {                                                                                          \
        "output", 'o', "FILE", "Write here instead of to standard output", option_text, target \
    }
#define JSON_OPTION(target)                                                   \
    {                                                                         \
        "json", 0, NULL, "Print JSON instead of a table", option_flag, target \
    }
#define SEED_OPTION(target)                                                                   \
    {                                                                                         \
        "seed", 0, "NUMBER", "The same seed gives the same result (1)", option_count, target, \
            ALLOWING(0, 2e9)                                                                  \
    }
#define THREADS_OPTION(target)                                                               \
    {                                                                                        \
        "threads", 0, "COUNT", "Cores to use (all)", option_count, target, ALLOWING(1, 1024) \
    }

/* With no path, the default job. */
bool read_job(const char *path, struct job *job, struct error *err);

/* The same, for a command that works out a pool. It says which machine it assumes without one. */
bool read_machine_job(const char *path, struct job *job, struct error *err);

/* Either path may be NULL. It says what it has chosen for the user. NULL on failure. */
struct model *load_model(const char *model_path, const char *job_path, struct job *job,
                         struct error *err);

/* Passes on what the reader has to say about a usable file. Close it whatever the result. */
bool open_input(struct input_file *input, const char *path, const struct job *job,
                struct error *err);
void remark_on_input(const struct input_file *input);

/* A line on standard error. */
__attribute__((format(printf, 1, 2))) void remark(const char *format, ...);

/* Takes the caller's reference to the value. */
void print_json(FILE *file, json_t *value);
