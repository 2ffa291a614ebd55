#include "cli/command.h"

#include <stdarg.h>

bool read_job(const char *path, struct job *job, struct error *err)
{
    *job = job_default();
    return !path || job_read(path, job, err);
}

bool open_input(struct input_file *input, const char *path, const struct job *job,
                struct error *err)
{
    bool ok = input_open(input, path, &job->toolpath, err);
    if (ok && *input->remark.text)
        remark("%s", input->remark.text);
    return ok;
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
