/* Command lines, described by a table and parsed by argp. */
#pragma once

#include "base/error.h"
#include "base/vec3.h"

enum { EXIT_BAD_INPUT = 2 };

struct option_spec;

typedef bool option_reader(const struct option_spec *spec, const char *text, struct error *err);

struct option_spec {
    const char *name;
    int letter; /* or 0 */
    const char *argument, *help;
    option_reader *read;
    void *target;
    struct range allowed;     /* of numbers */
    const char *const *words; /* of a choice; the list ends with NULL */
};

#define ALLOWING(low, high) .allowed = {low, high}

/* Their targets are bool, const char *, double, int, struct range, and an int for the word. */
option_reader option_flag, option_text, option_number, option_count, option_range, option_choice;

struct usage {
    const char *operands, *about; /* in argp's form: text after \v goes below the options */
    int least_operands, most_operands;
    const struct option_spec *options; /* ends with a NULL name */
};

struct operands {
    int count;
    char **at;
};

/* Exits after --help or --version, and with EXIT_BAD_INPUT after a wrong call. */
struct operands options_parse(const struct usage *usage, int argc, char **argv);

/* "low:high" */
bool text_to_range(const char *text, struct range *range);

static inline int exit_status_of(const struct error *err)
{
    return err->bad_input ? EXIT_BAD_INPUT : 1;
}
