#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/recordings.h"
#include "cli/report/page.h"
#include "cli/settings.h"
#include "proto/files/disk.h"
#include "twin/alerts/limits.h"
#include "twin/twin.h"

struct report {
    const char *folder, *machine, *job_path, *model_path;
    struct machine_settings asked; /* on the command line, which wins over what was recorded */
    struct job job;
    struct layers layers;
    json_t *facts, *alerts;
    json_t *changes; /* of the recorded settings, in order */
    size_t next_change;
};

static void add_fact(struct report *report, const char *name, char *text)
{
    text_make_printable(text);
    json_object_set_new(report->facts, name, json_string(text));
    free(text);
}

/* Where no band is set, the limits that always raise an alert take its place. */
static void set_bands(struct report *report, const struct machine_settings *recorded)
{
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        struct range band = band_of(&report->asked, i);
        band = isnan(band.low) ? band_of(recorded, i) : band;
        report->layers.band[i] =
            isnan(band.low) ? standing_limits(recorded, &report->job, i) : band;
    }
}

static void take_entry(void *context, const struct entry *entry)
{
    struct report *report = context;
    if (!entry->has_prediction)
        return;
    struct row row = entry->prediction.row;
    for (const json_t *change = NULL;
         (change = json_array_get(report->changes, report->next_change)) &&
         !(json_number_at(change, "t_s") >= row.sample.input[T_S]);
         report->next_change++) {
        struct machine_settings settings = machine_settings_default();
        struct error unused;
        machine_settings_parse(json_text_at(change, "text"), &settings, &unused);
        set_bands(report, &settings);
    }
    row.sample.input[T_S] -= entry->clock_offset_s;
    layers_add(&report->layers, &row, entry->prediction.quality);
}

static bool read_recording(struct report *report, struct recordings *recordings,
                           const json_t *build, struct error *err)
{
    json_t *events =
        recorded_events(recordings, json_integer_value(json_object_get(build, "id")), err);
    if (!events)
        return false;
    size_t index = 0;
    json_t *event = NULL;
    json_array_foreach (events, index, event) {
        const char *kind = json_text_at(event, "kind");
        if (strcmp(kind, "command") != 0)
            json_array_append(strcmp(kind, "alert") == 0 ? report->alerts : report->changes,
                              json_object_get(event, "body"));
    }
    json_decref(events);
    add_fact(report, "Build",
             allocate_text("%s (number %.0f, %s)", json_text_at(build, "build"),
                           json_number_at(build, "id"), json_text_at(build, "state")));
    add_fact(report, "Machine", allocate_text("%s", json_text_at(build, "machine")));
    add_fact(report, "Started", allocate_text("%s", json_text_at(build, "started")));
    add_fact(report, "Model", allocate_text("%s", json_text_at(build, "model")));
    if (!job_parse(json_text_at(build, "job"), "the build's job", &report->job, err))
        return false;
    report->layers.layer_mm = report->job.deposit.layer_mm;
    set_bands(report, &report->asked);
    return play_build(recordings, build, ENTRY_SAMPLE, take_entry, report, err);
}

static bool read_build(struct report *report, const char *wanted, struct error *err)
{
    struct recordings *recordings = open_recordings(report->folder, err);
    json_t *build = recordings ? recorded_build(recordings, wanted, report->machine, err) : NULL;
    bool ok = build && read_recording(report, recordings, build, err);
    if (!build)
        error_prefix(err, "%s is not a file", wanted);
    json_decref(build);
    recordings_close(recordings);
    return ok;
}

static void keep_alert(void *alerts, const struct alert *alert)
{
    json_array_append_new(alerts,
                          json_from_event(&(struct event){TOPIC_ALERT, "", "", .alert = alert}));
}

/* A run's own outputs are used if its first row has any. Otherwise they are the twin's. */
static bool read_rows(struct report *report, struct input_file *input, const struct model *model,
                      struct error *err)
{
    struct alarms alarms;
    struct twin *twin = NULL;
    struct row row;
    enum read_result result = input_next(input, &row, err);
    bool has_outputs = false;
    for (int i = 0; result == READ_ONE && i < OUTPUT_COUNT; i++)
        has_outputs |= !isnan(row.output[i]);
    twin = has_outputs ? NULL : twin_create(model, &report->job);
    add_fact(report, "Model",
             has_outputs ? allocate_text("none: the outputs are the file's own")
                         : allocate_text("%s (%s)", model->identity,
                                         report->model_path           ? report->model_path
                                         : model->kind == MODEL_FIELD ? "the heat field alone"
                                                                      : "built in"));
    alarms_init(&alarms, keep_alert, report->alerts);
    for (; result == READ_ONE; result = input_next(input, &row, err)) {
        struct prediction prediction = {row};
        enum twin_result stepped =
            twin ? twin_step(twin, &row.sample, &prediction, err) : TWIN_PREDICTED;
        if (stepped == TWIN_REFUSED)
            break;
        if (stepped == TWIN_WAITING)
            continue;
        alarms.elapsed_s =
            report->layers.has_begun ? prediction.row.sample.input[T_S] - alarms.t_s : 0;
        alarms.t_s = prediction.row.sample.input[T_S];
        alarms.at = sample_position(&prediction.row.sample);
        layers_add(&report->layers, &prediction.row, prediction.quality);
        prediction.is_settled = layers_are_settled(&report->layers);
        limits_judge(&alarms, &prediction, &report->asked, &report->job);
    }
    twin_destroy(twin);
    return result == READ_ONE ? input_fault(input, err) : result == READ_END;
}

static bool read_file(struct report *report, const char *path, struct error *err)
{
    struct input_file input = {0};
    struct model *model = load_model(report->model_path, report->job_path, &report->job, err);
    bool ok = model && open_input(&input, path, &report->job, err);
    if (ok) {
        add_fact(report, "File", allocate_text("%s (%s)", path, input.format));
        report->layers.layer_mm = report->job.deposit.layer_mm;
        set_bands(report, &report->asked);
        ok = read_rows(report, &input, model, err);
    }
    input_close(&input);
    model_destroy(model);
    return ok;
}

bool command_report(int argc, char **argv, struct error *err)
{
    struct report report = {.asked = machine_settings_default()};
    const char *output_path = NULL;
    const struct option_spec options[] = {
        OUTPUT_OPTION(&output_path),
        SETTING_OPTIONS(&report.asked, "depth_mm_band=0.8:1.6"),
        STATE_OPTION(&report.folder),
        MACHINE_OPTION(&report.machine, "Only this machine's builds"),
        JOB_OPTION(&report.job_path),
        MODEL_OPTION(&report.model_path),
        {0}};
    struct operands operands = options_parse(
        &(struct usage){
            "BUILD\nINPUT",
            "Write one HTML page about a recorded build (its id, its name, or last), a run or a "
            "toolpath: each layer's statistics, where it was out of band, and the alerts.\v"
            "Example:\n  meltwin report last --machine m1 -o report.html",
            1, 1, options},
        argc, argv);

    const char *wanted = operands.at[0];
    struct output_file output;
    report.facts = json_object();
    report.alerts = json_array();
    report.changes = json_array();
    bool is_file = !report.folder && (access(wanted, F_OK) == 0 || strcmp(wanted, "-") == 0);
    bool ok = (is_file ? read_file : read_build)(&report, wanted, err) &&
              output_open(&output, output_path, err);
    if (ok) {
        char *title = allocate_text(
            "Build report: %s", is_file ? basename(wanted) : json_text_at(report.facts, "Build"));
        page_write(output.stream,
                   &(struct page){title, report.facts, report.alerts, &report.layers});
        ok = output_close(&output, true, err);
        free(title);
    }
    layers_release(&report.layers);
    json_decref(report.facts);
    json_decref(report.alerts);
    json_decref(report.changes);
    return ok;
}
