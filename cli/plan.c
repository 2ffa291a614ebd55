#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "proto/files/disk.h"
#include "proto/toolpath/gcode_editor.h"
#include "proto/toolpath/gcode_writer.h"
#include "twin/control/governor.h"
#include "twin/control/planner.h"

static void remark_on_plan(const struct path *planned, struct shortfall shortfall,
                           double unfollowed_s)
{
    double lit_s = path_summarise(planned).on_time_s;
    if (shortfall.missed_s > 0)
        remark("for %.1f of its %.1f lit seconds, no allowed power meets the targets",
               shortfall.missed_s, lit_s);
    if (shortfall.out_of_range_s > 0)
        remark("for %.1f of its %.1f lit seconds, the path is outside what the model was trained "
               "on; the power there cannot be trusted, and is not raised",
               shortfall.out_of_range_s, lit_s);
    if (unfollowed_s >= 0.05)
        remark("for %.1f of its %.1f lit seconds the program cannot follow the planned power, "
               "since a dwell, or a move that cannot safely be cut, takes only one",
               unfollowed_s, lit_s);
}

static bool plan(struct planning *planning, struct input_file *input, const char *output_path,
                 struct error *err)
{
    const struct dialect *dialect = &planning->job->toolpath;
    bool is_gcode = strcmp(input->format, "G-code") == 0;
    struct path planned = {0};
    struct shortfall shortfall = {0};
    struct edit edit = {&input->lines, dialect, &planned,
                        highest_pilot_w(planning->model, planning->settings)};
    bool ok =
        output_check(output_path, err) &&
        (!is_gcode || gcode_power_step_w(&input->lines, dialect, &planning->power_step_w, err)) &&
        plan_power(planning, &planned, &shortfall, err);
    progress_end(planning->context);
    char *text = !ok        ? NULL
                 : is_gcode ? gcode_edit(&edit, err)
                            : gcode_write(&planned, dialect, err);
    ok = text && disk_write_text(output_path, text, err);
    if (ok)
        remark_on_plan(&planned, shortfall, edit.unfollowed_s);
    free(text);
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
    struct model *model = load_model(model_path, job_path, &job, err);
    struct planning planning = {model, &job, &settings, NULL, progress_show, &progress};
    bool ok = model && input_open_to_edit(&input, operands.at[0], &job, err) &&
              (planning.path = input_path(&input, err));
    if (ok)
        remark_on_input(&input);
    ok = ok && plan(&planning, &input, output_path, err);
    input_close(&input);
    model_destroy(model);
    return ok;
}
