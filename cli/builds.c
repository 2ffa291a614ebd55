#include <string.h>

#include "base/memory.h"
#include "cli/messages.h"
#include "cli/recordings.h"
#include "proto/files/disk.h"

struct request {
    const char *folder, *machine, *output_path;
    bool as_json, wants_measured;
};

static bool list(struct recordings *recordings, const struct request *request, FILE *file,
                 struct error *err)
{
    json_t *builds = recorded_builds(recordings, request->machine, err);
    if (!builds || request->as_json) {
        if (builds)
            print_json(file, builds);
        return builds != NULL;
    }
    fprintf(file, "%6s  %-12s %-20s  %-8s %10s %9s %6s  %s\n", "id", "machine", "started", "state",
            "duration_s", "samples", "alerts", "build");
    size_t index = 0;
    const json_t *b = NULL;
    json_array_foreach (builds, index, b) {
        fprintf(file, "%6.0f  %-12s %-20s  %-8s %10.2f %9.0f %6.0f  ", json_number_at(b, "id"),
                json_text_at(b, "machine"), json_text_at(b, "started"), json_text_at(b, "state"),
                fmax(json_number_at(b, "last_t_s") - json_number_at(b, "first_t_s"), 0),
                json_number_at(b, "samples"), json_number_at(b, "alerts"));
        print_text(file, json_text_at(b, "build"));
        fputc('\n', file);
    }
    json_decref(builds);
    return true;
}

struct exporting {
    FILE *file;
    struct run_layout layout;
    bool wants_measured;
};

static unsigned known_ones(const double *values, int count)
{
    unsigned known = 0;
    for (int i = 0; i < count; i++)
        known |= (unsigned)!isnan(values[i]) << i;
    return known;
}

static void note_columns(void *context, const struct entry *entry)
{
    struct run_layout *layout = &((struct exporting *)context)->layout;
    layout->inputs |= known_ones(entry->telemetry.sample.input, INPUT_COUNT);
    layout->readings |= known_ones(entry->telemetry.sample.reading, READING_COUNT);
    layout->outputs |= known_ones(entry->prediction.row.output, OUTPUT_COUNT);
}

static void write_entry(void *context, const struct entry *entry)
{
    const struct exporting *exporting = context;
    struct prediction prediction = entry->prediction;
    prediction.row.sample = entry->telemetry.sample;
    prediction.row.sample.input[T_S] -= entry->clock_offset_s;
    if (exporting->wants_measured)
        memcpy(prediction.row.output, prediction.row.sample.reading, sizeof prediction.row.output);
    if (entry->has_prediction && exporting->layout.has_intervals)
        run_write_prediction(exporting->file, exporting->layout, &prediction);
    else
        run_write_row(exporting->file, exporting->layout, &prediction.row);
}

static bool export_run(struct recordings *recordings, const json_t *build,
                       const struct request *request, FILE *file, struct error *err)
{
    struct exporting exporting = {file,
                                  {.inputs = (1U << SPEED_MM_S) - 1,
                                   .has_intervals = !request->wants_measured,
                                   .is_exact = true},
                                  request->wants_measured};
    if (!play_build(recordings, build, ENTRY_SAMPLE, note_columns, &exporting, err))
        return false;
    if (request->wants_measured)
        exporting.layout.outputs = exporting.layout.readings & ((1U << OUTPUT_COUNT) - 1);
    run_write_header(file, exporting.layout);
    return play_build(recordings, build, ENTRY_SAMPLE, write_entry, &exporting, err);
}

struct listing {
    FILE *file;
    const json_t *build;
};

static void print_line(FILE *file, const char *kind, json_t *body)
{
    json_t *line = json_pack("{ss}", "kind", kind);
    json_object_update_missing(line, body);
    json_dumpf(line, file, JSON_COMPACT | JSON_REAL_PRECISION(16));
    fputc('\n', file);
    json_decref(line);
}

static void print_setpoint(void *context, const struct entry *entry)
{
    const struct listing *listing = context;
    json_t *body = json_from_event(&(struct event){
        TOPIC_SETPOINT, "", json_text_at(listing->build, "build"), .setpoint = &entry->setpoint});
    print_line(listing->file, "setpoint", body);
    json_decref(body);
}

static bool print_events(struct recordings *recordings, const json_t *build,
                         const struct request *request, FILE *file, struct error *err)
{
    json_t *events =
        recorded_events(recordings, json_integer_value(json_object_get(build, "id")), err);
    size_t index = 0;
    json_t *event = NULL;
    json_array_foreach (events, index, event) {
        json_t *body = json_object_get(event, "body");
        json_object_set(body, "unix_time", json_object_get(event, "time"));
        print_line(file, json_text_at(event, "kind"), body);
    }
    bool ok = events && play_build(recordings, build, ENTRY_SETPOINT, print_setpoint,
                                   &(struct listing){file, build}, err);
    json_decref(events);
    return ok;
}

static bool print_job(struct recordings *recordings, const json_t *build,
                      const struct request *request, FILE *file, struct error *err)
{
    return fputs(json_text_at(build, "job"), file) >= 0 || fail(err, "cannot write the job");
}

static bool print_model(struct recordings *recordings, const json_t *build,
                        const struct request *request, FILE *file, struct error *err)
{
    size_t size = 0;
    void *bytes = recorded_model(recordings, json_text_at(build, "model"), &size);
    bool ok = bytes || fail(err, "the build's model was not recorded");
    if (ok)
        fwrite(bytes, 1, size, file);
    free(bytes);
    return ok;
}

static const struct {
    const char *name;
    bool (*run)(struct recordings *, const json_t *, const struct request *, FILE *,
                struct error *);
} actions[] = {
    {"export", export_run}, {"events", print_events}, {"job", print_job}, {"model", print_model}};

static bool act(struct recordings *recordings, struct operands words, const struct request *request,
                FILE *file, struct error *err)
{
    if (words.count == 0 || (words.count == 1 && strcmp(words.at[0], "list") == 0))
        return list(recordings, request, file, err);
    for (int i = 0; words.count == 2 && i < COUNT_OF(actions); i++)
        if (strcmp(words.at[0], actions[i].name) == 0) {
            json_t *build = recorded_build(recordings, words.at[1], request->machine, err);
            bool ok = build && actions[i].run(recordings, build, request, file, err);
            json_decref(build);
            return ok;
        }
    return refuse(err, "expected list, or one of export, events, job and model, and then a build");
}

bool command_builds(int argc, char **argv, struct error *err)
{
    struct request request = {0};
    const struct option_spec options[] = {
        STATE_OPTION(&request.folder),
        MACHINE_OPTION(&request.machine, "Only this machine's builds"),
        {"measured", 0, NULL, "Export the measurements as the outputs, to train on", option_flag,
         &request.wants_measured},
        OUTPUT_OPTION(&request.output_path),
        JSON_OPTION(&request.as_json),
        {0}};
    struct operands words = options_parse(
        &(struct usage){
            "[list]\nexport|events|job|model BUILD",
            "List the recorded builds, or take something from one. BUILD is an id, a name, or "
            "last.\v"
            "export writes a run, with the recorded predictions as its outputs; events writes "
            "the alerts, commands and setpoints as lines of JSON; job and model write the files "
            "that the build ran with.\n\n"
            "Example:\n  meltwin builds export last --machine m1 -o run.csv",
            0, 2, options},
        argc, argv);

    struct output_file output;
    struct recordings *recordings = open_recordings(request.folder, err);
    bool ok = recordings && output_open(&output, request.output_path, err) &&
              output_close(&output, act(recordings, words, &request, output.stream, err), err);
    recordings_close(recordings);
    return ok;
}
