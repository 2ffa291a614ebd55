#include <string.h>

#include "base/text.h"
#include "cli/comparison.h"
#include "proto/files/disk.h"
#include "sim/live_plant.h"

static const double default_amounts[FAULT_COUNT] = {[FAULT_LOSS] = 0.15, [FAULT_FOULING] = 0.01};

/* KIND@SECONDS, or KIND@SECONDS=SHARE */
static bool option_fault(const struct option_spec *spec, const char *text, struct error *err)
{
    struct plant_settings *settings = spec->target;
    char copy[64];
    snprintf(copy, sizeof copy, "%s", text);
    char *amount = copy;
    char *from = strsep(&amount, "=");
    int fault = text_find(strsep(&from, "@"), fault_names, FAULT_COUNT);
    if (fault < 0 || !from || !text_to_number(from, &settings->faults[fault].from_s))
        return refuse(err, "loss, fouling, frozen or link, then @SECONDS");
    double *share = &settings->faults[fault].amount;
    *share = default_amounts[fault];
    return !amount || (text_to_number(amount, share) && *share >= 0 && *share < 1) ||
           refuse(err, "a share from 0 to below 1 after the =");
}

struct showing {
    FILE *file;
    struct run_layout layout;
    struct comparison comparison;
    bool compares;
};

static void on_row(void *context, const struct row *row)
{
    struct showing *showing = context;
    if (showing->file)
        run_write_row(showing->file, showing->layout, row);
    if (showing->compares)
        comparison_add_row(&showing->comparison, row);
}

static void on_message(void *context, const struct received *message)
{
    struct showing *showing = context;
    if (showing->compares)
        comparison_add_message(&showing->comparison, message);
}

static bool run(struct live_plant *live, struct plant plant, struct client *client,
                struct showing *showing, struct error *err)
{
    showing->layout = pool_layout;
    showing->layout.readings = 1U << PEAK_TEMP_C | 1U << PROGRAMMED_POWER_W;
    if (showing->file)
        run_write_header(showing->file, showing->layout);
    bool ok = live_plant_run(live, &plant, client, err);
    comparison_finish(&showing->comparison);
    plant_release(&plant);
    return ok;
}

bool command_plant(int argc, char **argv, struct error *err)
{
    struct client client = {0};
    struct showing showing = {.comparison = {1}};
    struct live_plant live = {"m1", NULL, 1, false, on_row, on_message, &showing};
    struct plant_settings settings = plant_settings_default();
    const char *job_path = NULL;
    const char *output_path = NULL;
    const struct option_spec options[] = {
        JOB_OPTION(&job_path),
        {"output", 'o', "FILE", "Write the true run here instead of to standard output",
         option_text, &output_path},
        MACHINE_OPTION(&live.machine, "The machine to speak as (m1)"),
        BUILD_OPTION(&live.build),
        TELEMETRY_OPTION(client),
        PUBLISH_OPTION(client),
        KEY_OPTIONS(client),
        {"speed", 0, "X", "Times real time (1)", option_number, &live.speed, ALLOWING(0.01, 1e6)},
        {"lockstep", 0, NULL,
         "Wait for each answer instead of for the clock, so that runs repeat exactly", option_flag,
         &live.in_lockstep},
        {"absorptivity-scale", 0, "X", "Times the job's absorptivity (1)", option_number,
         &settings.absorptivity_scale, ALLOWING(0.1, 3)},
        {"noise", 0, "CELSIUS", "The pyrometer's standard deviation (15)", option_number,
         &settings.noise_c, ALLOWING(0, 1000)},
        {"delay", 0, "SECONDS", "The pyrometer's delay (0.03)", option_number, &settings.delay_s,
         ALLOWING(0, LONGEST_DELAY_TICKS * TICK_S)},
        {"gain", 0, "X", "The pyrometer's gain (1)", option_number, &settings.gain,
         ALLOWING(0.01, 10)},
        {"offset", 0, "CELSIUS", "What the pyrometer adds (0)", option_number, &settings.offset_c,
         ALLOWING(-2000, 2000)},
        {"saturation", 0, "CELSIUS", "The pyrometer's highest reading", option_number,
         &settings.saturation_c, ALLOWING(0, 1e5)},
        {"fault", 0, "KIND@SECONDS",
         "loss@T=0.15 of the power, fouling@T=0.01 a minute, a frozen@T pyrometer, or a dead "
         "link@T",
         option_fault, &settings},
        {"ramp", 0, "W/S", "When setpoints stop, ramp to the programmed power (0 holds the last)",
         option_number, &settings.ramp_w_s, ALLOWING(0, 1e6)},
        {"obey-speed", 0, NULL, "Take the speed from setpoints as well as the power", option_flag,
         &settings.obeys_speed},
        COMPARE_OPTIONS(&showing.compares, &showing.comparison.period_s),
        SEED_OPTION(&settings.seed),
        {0}};
    struct operands operands = options_parse(
        &(struct usage){
            "INPUT",
            "Be a machine: follow a toolpath with the finite-element solver, send the "
            "daemon telemetry with a pyrometer's readings, and obey armed setpoints.\v"
            "Example:\n  meltwin plant wall.gcode --machine m1 --fault loss@20 -o truth.csv",
            1, 1, options},
        argc, argv);

    char *build = new_build_name(operands.at[0]);
    live.build = live.build ? live.build : build;
    struct job job;
    struct input_file input = {0};
    struct output_file output;
    const struct path *path = NULL;
    bool ok = read_machine_job(job_path, &job, err) &&
              open_input(&input, operands.at[0], &job, err) && (path = input_path(&input, err)) &&
              simulation_check(&job, path, err) && output_open(&output, output_path, err);
    if (ok) {
        showing.file = showing.compares && !output_path ? NULL : output.stream;
        ok = output_close(&output,
                          run(&live, plant_of(&settings, &job, path), &client, &showing, err), err);
    }
    input_close(&input);
    client_release(&client);
    free(build);
    return ok;
}
