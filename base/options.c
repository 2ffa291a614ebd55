#include "base/options.h"

#include <argp.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

enum { MOST_OPTIONS = 32, FIRST_LONG_KEY = 1000 };

bool option_flag(const struct option_spec *spec, const char *text, struct error *err)
{
    *(bool *)spec->target = true;
    return true;
}

bool option_text(const struct option_spec *spec, const char *text, struct error *err)
{
    *(const char **)spec->target = text;
    return true;
}

bool option_number(const struct option_spec *spec, const char *text, struct error *err)
{
    double *number = spec->target;
    return (text_to_number(text, number) && range_holds(spec->allowed, *number)) ||
           refuse(err, "a number from %g to %g", spec->allowed.low, spec->allowed.high);
}

bool option_count(const struct option_spec *spec, const char *text, struct error *err)
{
    double number = 0;
    if (!text_to_number(text, &number) || !range_holds(spec->allowed, number) ||
        number != floor(number))
        return refuse(err, "a whole number from %.0f to %.0f", spec->allowed.low,
                      spec->allowed.high);
    *(int *)spec->target = (int)number;
    return true;
}

bool text_to_range(const char *text, struct range *range)
{
    const char *colon = strchr(text, ':');
    if (!colon)
        return false;
    char *low = allocate_text("%.*s", (int)(colon - text), text);
    bool ok = text_to_number(low, &range->low) && text_to_number(colon + 1, &range->high);
    free(low);
    return ok && range->low <= range->high;
}

bool option_range(const struct option_spec *spec, const char *text, struct error *err)
{
    struct range *range = spec->target;
    return (text_to_range(text, range) && range_holds(spec->allowed, range->low) &&
            range_holds(spec->allowed, range->high)) ||
           refuse(err, "LOW:HIGH, from %g to %g", spec->allowed.low, spec->allowed.high);
}

bool option_choice(const struct option_spec *spec, const char *text, struct error *err)
{
    int count = 0;
    while (spec->words[count])
        count++;
    int found = text_find(text, spec->words, count);
    char known[256];
    if (found < 0)
        return refuse(err, "one of %s", text_join(known, sizeof known, spec->words, count));
    *(int *)spec->target = found;
    return true;
}

struct parsing {
    const struct usage *usage;
    struct operands operands;
};

static int key_of(const struct usage *usage, const struct option_spec *spec)
{
    return spec->letter ? spec->letter : FIRST_LONG_KEY + (int)(spec - usage->options);
}

static error_t on_argument(int key, char *text, struct argp_state *state)
{
    struct parsing *parsing = state->input;
    const struct usage *usage = parsing->usage;
    struct operands *operands = &parsing->operands;
    if (key == ARGP_KEY_ARGS) {
        *operands = (struct operands){state->argc - state->next, state->argv + state->next};
        return 0;
    }
    if (key == ARGP_KEY_SUCCESS && operands->count < usage->least_operands)
        argp_error(state, "expected %.*s", (int)strcspn(usage->operands, "\n"), usage->operands);
    if (key == ARGP_KEY_SUCCESS && operands->count > usage->most_operands)
        argp_error(state, "did not expect \"%s\"", operands->at[usage->most_operands]);

    for (const struct option_spec *spec = usage->options; spec->name; spec++) {
        struct error expected;
        if (key != key_of(usage, spec))
            continue;
        if (!spec->read(spec, text, &expected))
            argp_error(state, "--%s is \"%s\"; expected %s", spec->name, text, expected.text);
        return 0;
    }
    return ARGP_ERR_UNKNOWN;
}

struct operands options_parse(const struct usage *usage, int argc, char **argv)
{
    struct argp_option options[MOST_OPTIONS + 1] = {0};
    for (const struct option_spec *spec = usage->options; spec->name; spec++)
        options[spec - usage->options] = (struct argp_option){.name = spec->name,
                                                              .key = key_of(usage, spec),
                                                              .arg = spec->argument,
                                                              .doc = spec->help};
    struct argp argp = {options, on_argument, usage->operands, usage->about, NULL, NULL, NULL};
    struct parsing parsing = {.usage = usage};
    argp_program_version = "meltwin " MELTWIN_VERSION;
    argp_err_exit_status = EXIT_BAD_INPUT;
    argp_parse(&argp, argc, argv, 0, NULL, &parsing);
    return parsing.operands;
}
