#include <string.h>

#include "cli/command.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "daemon/control/planner.h"
#include "proto/files/disk.h"
#include "sim/toolpath/gcode_editor.h"
#include "sim/toolpath/gcode_writer.h"

static bool write_plan(FILE *file, struct input_file *input, const struct path *planned,
                       const struct dialect *dialect, struct error *err)
{
    return strcmp(input->format, "G-code") == 0
               ? gcode_edit(file, &input->lines, planned, dialect, err)
               : gcode_write(file, planned, dialect, err);
}

static bool plan(const struct planning *planning, struct input_file *input, const char *output_path,
                 struct error *err)
{
    struct path planned = {0};
    struct output_file output;
    struct shortfall shortfall = {0};
    bool ok = plan_power(planning, &planned, &shortfall, err);
    progress_end(planning->context);
    ok = ok && output_open(&output, output_path, err) &&
         output_close(&output,
                      write_plan(output.stream, input, &planned, &planning->job->toolpath, err),
                      err);
    double lit_s = path_summarise(&planned).on_time_s;
    if (ok && shortfall.missed_s > 0)
        remark("for %.1f of its %.1f lit seconds, no allowed power meets the targets",
               shortfall.missed_s, lit_s);
    if (ok && shortfall.out_of_range_s > 0)
        remark("for %.1f of its %.1f lit seconds, the path is outside what the model was trained "
               "on; the power there cannot be trusted, and is not raised",
               shortfall.out_of_range_s, lit_s);
    path_release(&planned);
    return ok;
}

bool command_plan(int argc, char **argv, struct error *err)
{
    struct machine_settings settings = machine_settings_default();
    const char *job_path = NULL;
    const char *model_path = NULL;
    const char *output_path = NULL;
    const struct option_spec options[] = {SETTING_OPTIONS(&settings, "power_w=200:900"),
                                          JOB_OPTION(&job_path),
                                          MODEL_OPTION(&model_path),
                                          OUTPUT_OPTION(&output_path),
                                          {0}};
    struct operands operands = options_parse(
        &(struct usage){
            "INPUT",
            "Write G-code that follows a toolpath with the power scheduled to hold the "
            "targets, for a machine that takes no live setpoints.\v"
            "Example:\n  meltwin plan wall.gcode --target depth_mm=1.2 -o planned.gcode",
            1, 1, options},
        argc, argv);
    if (!machine_settings_have_target(&settings))
        return refuse(err, "there is nothing to hold; give a target, as in --target depth_mm=1.2");

    struct job job;
    struct input_file input = {0};
    struct progress progress = progress_begin("planning");
    struct model *model = model_load(model_path, err);
    struct planning planning = {model, &job, &settings, NULL, progress_show, &progress};
    bool ok = model && model_read_job(model, job_path, &job, err) &&
              input_open_to_edit(&input, operands.at[0], &job, err) &&
              (planning.path = input_path(&input, err));
    if (ok)
        remark_on_input(&input);
    ok = ok && plan(&planning, &input, output_path, err);
    input_close(&input);
    model_destroy(model);
    return ok;
}
