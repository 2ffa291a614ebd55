#include "cli/beads/beads.h"

#include <csv.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

bool option_word(const struct option_spec *spec, const char *text, struct error *err)
{
    struct words *words = spec->target;
    if (words->count == COUNT_OF(words->at))
        return refuse(err, "it at most %d times", COUNT_OF(words->at));
    words->at[words->count++] = text;
    return true;
}

bool split_names(const char *list, char names[][PLAIN_NAME_SIZE], int most, int *count,
                 struct error *err)
{
    char *copy = allocate_text("%s", list ? list : "");
    char *rest = NULL;
    bool ok = true;
    for (char *name = strtok_r(copy, ",", &rest); ok && name; name = strtok_r(NULL, ",", &rest)) {
        ok = *count < most || refuse(err, "\"%s\" names more than %d columns", list, most);
        if (ok) {
            snprintf(names[*count], PLAIN_NAME_SIZE, "%s", text_trim(name));
            text_make_printable(names[(*count)++]);
        }
    }
    free(copy);
    return ok;
}

void put_heading(FILE *file, const char *name, const char *suffix, bool is_first)
{
    char *cell = allocate_text("%s%s%s", *name && strchr("=+-@", *name) ? "'" : "", name, suffix);
    text_make_printable(cell);
    fputs(is_first ? "" : ",", file);
    if (strpbrk(cell, ",;\""))
        csv_fwrite(file, cell, strlen(cell));
    else
        fputs(cell, file);
    free(cell);
}

void put_numbers(FILE *file, const double *values, int count, bool is_first)
{
    for (int i = 0; i < count; i++) {
        fputs(is_first && i == 0 ? "" : ",", file);
        if (isfinite(values[i]))
            fprintf(file, "%.7g", values[i]);
    }
}

bool command_beads(int argc, char **argv, struct error *err)
{
    static const struct subcommand subcommands[] = {
        {"design", "Plan the trials", beads_design},
        {"fit", "Fit a model to a table of trials", beads_fit},
        {"predict", "Predict the beads that some settings give", beads_predict},
        {"solve", "Find the settings that give a wanted bead", beads_solve_command},
        {0}};
    return dispatch(subcommands, "From trial beads to machine settings.",
                    "meltwin beads solve beads.safetensors --target height_mm=2.5", argc, argv,
                    err);
}
