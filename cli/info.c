#include "base/text.h"
#include "cli/command.h"
#include "proto/files/disk.h"

static const char *const axis_names[] = {"x", "y", "z"};

static double tidy(double value)
{
    return round_to_decimals(value, 6);
}

static void print_as_json(FILE *file, const char *format, const struct path_summary *summary)
{
    json_t *bounds = summary->on_time_s > 0 ? json_object() : json_null();
    for (int axis = 0; axis < 3 && summary->on_time_s > 0; axis++) {
        struct range lit = summary->lit_mm[axis];
        json_object_set_new(bounds, axis_names[axis],
                            json_pack("[ff]", tidy(lit.low), tidy(lit.high)));
    }
    print_json(file, json_pack("{ss sf sf sf sf so}", "format", format, "duration_s",
                               tidy(summary->duration_s), "on_time_s", tidy(summary->on_time_s),
                               "on_length_mm", tidy(summary->on_length_mm), "highest_power_w",
                               tidy(summary->highest_power_w), "bounds_mm", bounds));
}

static void print_as_table(FILE *file, const char *format, const struct path_summary *summary)
{
    fprintf(file, "format           %s\n", format);
    fprintf(file, "duration_s       %.3f\n", summary->duration_s);
    fprintf(file, "on_time_s        %.3f\n", summary->on_time_s);
    fprintf(file, "on_length_mm     %.3f\n", summary->on_length_mm);
    fprintf(file, "highest_power_w  %g\n", summary->highest_power_w);
    for (int axis = 0; axis < 3 && summary->on_time_s > 0; axis++)
        fprintf(file, "lit %s_mm         %.3f to %.3f\n", axis_names[axis],
                summary->lit_mm[axis].low, summary->lit_mm[axis].high);
}

bool command_info(int argc, char **argv, struct error *err)
{
    const char *job_path = NULL;
    const char *output_path = NULL;
    bool as_json = false;
    const struct option_spec options[] = {
        JOB_OPTION(&job_path), OUTPUT_OPTION(&output_path), JSON_OPTION(&as_json), {0}};
    struct operands operands = options_parse(
        &(struct usage){"INPUT",
                        "Say how long a toolpath or run takes, and where the laser is lit.\v"
                        "Example:\n  meltwin info --job machine.ini part.gcode",
                        1, 1, options},
        argc, argv);

    struct job job;
    struct input_file input = {0};
    struct output_file output;
    const struct path *path = NULL;
    bool ok = read_job(job_path, &job, err) && open_input(&input, operands.at[0], &job, err) &&
              (path = input_path(&input, err)) && output_open(&output, output_path, err);
    if (ok) {
        struct path_summary summary = path_summarise(path);
        (as_json ? print_as_json : print_as_table)(output.stream, input.format, &summary);
        ok = output_close(&output, true, err);
    }
    input_close(&input);
    return ok;
}
