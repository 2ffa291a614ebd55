#include "cli/messages.h"

#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "base/text.h"

bool option_machine(const struct option_spec *spec, const char *text, struct error *err)
{
    return (machine_name_check(text, strlen(text), err) ||
            refuse(err, "1 to %d of A-Z a-z 0-9 _ . -", MACHINE_NAME_SIZE - 1)) &&
           option_text(spec, text, err);
}

bool option_build(const struct option_spec *spec, const char *text, struct error *err)
{
    return (build_name_check(text, strlen(text), err) ||
            refuse(err, "UTF-8 text of at most %d bytes", BUILD_SIZE - 1)) &&
           option_text(spec, text, err);
}

char *new_build_name(const char *path)
{
    struct timespec now;
    struct tm utc;
    struct error unused;
    char when[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(when, sizeof when, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    const char *file = basename(path);
    bool is_usable = strlen(file) < BUILD_SIZE / 2 && build_name_check(file, strlen(file), &unused);
    return allocate_text("%s %s.%03ldZ", is_usable ? file : "build", when, now.tv_nsec / 1000000);
}

void print_text(FILE *file, const char *text)
{
    char *printable = allocate_text("%s", text);
    text_make_printable(printable);
    fputs(printable, file);
    free(printable);
}

void print_quantities(FILE *file, const json_t *body)
{
    for (int i = FIRST_SETTING; i < INPUT_COUNT; i++)
        if (!isnan(json_number_at(body, input_quantities[i].name)))
            fprintf(file, " %s=%.4g", input_quantities[i].name,
                    json_number_at(body, input_quantities[i].name));
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (!isnan(json_number_at(body, output_quantities[i].name)))
            fprintf(file, " %s=%.*f", output_quantities[i].name, traits_of(i)->shown_decimals,
                    json_number_at(body, output_quantities[i].name));
}

void show_message(FILE *file, const struct received *message)
{
    const json_t *body = message->body;
    fprintf(file, "%8.2f s  %s  %-10s ", json_number_at(body, "t_s"), message->machine,
            topic_names[message->topic]);
    static const char *const words[] = {"quality", "mode", "name", "state"};
    for (int i = 0; i < COUNT_OF(words); i++)
        if (*json_text_at(body, words[i])) {
            fputc(' ', file);
            print_text(file, json_text_at(body, words[i]));
        }
    if (json_is_false(json_object_get(body, "feasible")))
        fputs(" (out of reach)", file);
    print_quantities(file, body);
    if (strcmp(json_text_at(body, "state"), alert_state_names[ALERT_RAISED]) == 0) {
        fputs(": ", file);
        print_text(file, json_text_at(body, "text"));
    }
    fputc('\n', file);
}
