#include "cli/command.h"

#include <stdarg.h>
#include <string.h>

bool dispatch(const struct subcommand *list, const char *about, const char *example, int argc,
              char **argv, struct error *err)
{
    const char *wanted = argc > 1 ? argv[1] : "";
    for (const struct subcommand *entry = list; entry->name; entry++)
        if (strcmp(wanted, entry->name) == 0) {
            char name[64];
            snprintf(name, sizeof name, "%s %s", argv[0], wanted);
            argv[1] = name;
            bool ok = entry->run(argc - 1, argv + 1, err);
            argv[1] = NULL;
            return ok;
        }
    if (strcmp(wanted, "--version") == 0 || strcmp(wanted, "-V") == 0)
        return puts("meltwin " MELTWIN_VERSION) >= 0;

    bool asked =
        strcmp(wanted, "--help") == 0 || strcmp(wanted, "-h") == 0 || strcmp(wanted, "help") == 0;
    FILE *file = asked ? stdout : stderr;
    fprintf(file, "Usage: %s COMMAND [OPTION...]\n%s\n\n", argv[0], about);
    for (const struct subcommand *entry = list; entry->name; entry++)
        fprintf(file, "  %-10s%s\n", entry->name, entry->about);
    fprintf(file, "\nEach command has --help.\n\nExample:\n  %s\n", example);
    return asked || (*wanted ? refuse(err, "there is no command \"%s\"", wanted)
                             : refuse(err, "expected a command"));
}

bool read_job(const char *path, struct job *job, struct error *err)
{
    *job = job_default();
    return !path || job_read(path, job, err);
}

static void remark_on_default_machine(void)
{
    remark("with no --job, this assumes " DEFAULT_MACHINE);
}

bool read_machine_job(const char *path, struct job *job, struct error *err)
{
    if (!path)
        remark_on_default_machine();
    return read_job(path, job, err);
}

struct model *load_model(const char *model_path, const char *job_path, struct job *job,
                         struct error *err)
{
    if (!model_path && !job_path)
        remark_on_default_machine();
    struct model *model = model_load_with_job(model_path, job_path, job, err);
    if (model && !model_path && model->kind == MODEL_FIELD)
        remark("no network covers %s, so the heat field serves alone; meltwin learn makes a "
               "quicker twin",
               job_path);
    return model;
}

bool open_input(struct input_file *input, const char *path, const struct job *job,
                struct error *err)
{
    bool ok = input_open(input, path, job, err);
    if (ok)
        remark_on_input(input);
    return ok;
}

void remark_on_input(const struct input_file *input)
{
    if (*input->remark.text)
        remark("%s", input->remark.text);
}

void remark(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("meltwin: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

void print_json(FILE *file, json_t *value)
{
    json_dumpf(value, file, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', file);
    json_decref(value);
}
