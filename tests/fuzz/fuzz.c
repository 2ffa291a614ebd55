/* libFuzzer targets for every parser. MELTWIN_FUZZ names the one to run. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "bridge/config.h"
#include "bridge/json_telemetry.h"
#include "daemon/config/config.h"
#include "daemon/recording/tape.h"
#include "models/beads/fitting/bead_table.h"
#include "proto/files/disk.h"
#include "proto/toolpath/gcode_editor.h"
#include "proto/toolpath/input.h"
#include "proto/wire/packed_path.h"
#include "twin/machine/checkpoint.h"

static struct error err;

static const char *as_file(const char *bytes, size_t size)
{
    static int descriptor = -1;
    static char path[32];
    if (descriptor < 0)
        descriptor = memfd_create("fuzz", 0);
    if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes, size, 0) != (ssize_t)size)
        abort();
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    return path;
}

static void fuzz_messages(char *bytes, size_t size)
{
    struct telemetry telemetry;
    struct fields_writer body;
    struct path path = {0};
    char machine[MACHINE_NAME_SIZE];
    topic_read(bytes, size, &(enum topic){0}, machine, &err);
    json_decref(json_from_body(bytes, size, &err));
    path_unpack(bytes, size, &path, &err);
    path_release(&path);
    if (telemetry_decode(bytes, size, &telemetry, &err) ||
        telemetry_from_json(bytes, size, &(struct mapping){0}, 0, &(struct clock_reader){0},
                            &telemetry, &err)) {
        event_encode(&(struct event){TOPIC_TELEMETRY, .telemetry = &telemetry}, &body);
        if (!telemetry_decode(body.bytes, body.size, &telemetry, &err))
            abort();
    }
}

static void fuzz_toolpaths(char *bytes, size_t size)
{
    struct input_file input = {0};
    struct job job = job_default();
    job.toolpath.unit_mm = 1;
    job.toolpath.full_power_w = size % 2 ? NAN : 2;
    if (input_open_to_edit(&input, as_file(bytes, size), &job, &err) && input_path(&input, &err)) {
        path_summarise(&input.path);
        for (size_t i = 0; i < input.path.count; i += 2)
            input.path.points[i].power_w /= 2;
        if (strcmp(input.format, "G-code") == 0)
            free(gcode_edit(&(struct edit){&input.lines, &job.toolpath, &input.path}, &err));
    }
    input_close(&input);
}

static void fuzz_runs(char *bytes, size_t size)
{
    struct bead_model *model = bead_model_create();
    struct bead_table table = {0};
    model->output_count = 1;
    snprintf(model->output_names[0], PLAIN_NAME_SIZE, "height_mm");
    bead_table_read(as_file(bytes, size), &(struct mapping){0}, model, &table, &err);
    free(table.trials);
    bead_model_destroy(model);
    fuzz_toolpaths(bytes, size);
}

static void fuzz_jobs(char *text, size_t size)
{
    static struct bridge_config bridge;
    struct config config;
    struct job job;
    if (job_parse(text, "job", &job, &err))
        free(job_text(&job));
    struct machine_settings settings = machine_settings_default();
    machine_settings_assign(&settings, text, &err);
    machine_settings_aim(&settings, text, &err);
    bridge_config_parse(text, "bridge", &bridge, &err);
    /* A key's section would have the parser open whatever file the fuzzer names. */
    if (!strcasestr(text, "public_key")) {
        config_parse(text, "config", &config, &err);
        config_release(&config);
    }
}

static void ignore_event(void *context, const struct event *event)
{
}

static struct machine *new_machine(const struct model *model)
{
    struct machine_settings settings = machine_settings_default();
    struct setup setup = {model, model->job};
    struct machine *machine = machine_create("m1", setup, &settings, (struct outlet){ignore_event});
    machine_resume_build(machine, "", &setup);
    return machine;
}

static void step_briefly(struct machine *machine)
{
    for (int i = 0; i < 3; i++) {
        struct machine_status status;
        machine_status(machine, 0, &status);
        double t_s = status.prediction.row.sample.input[T_S] + TICK_S;
        struct telemetry telemetry = {
            sample_at(clamp(t_s, 0, 1e9), (struct vec3){0.05 * i, 0, 0.5}, 600, 5)};
        telemetry.sample.input[WIRE_FEED_MM_S] = 25;
        machine_take(machine, &telemetry, 0, NULL, &err);
    }
}

static void fuzz_models(char *bytes, size_t size)
{
    struct model *model = model_parse(bytes, size, "model", &err);
    if (model) {
        struct machine *machine = new_machine(model);
        step_briefly(machine);
        machine_destroy(machine);
    }
    model_destroy(model);
}

static const struct model *built_in_model(void)
{
    static struct model *model;
    return model ? model : (model = model_load(NULL, &err));
}

static void read_as_recording(const char *bytes, size_t size)
{
    for (int kind = 0; kind < ENTRY_KINDS; kind++) {
        struct layout *layout = tape_layout(kind);
        struct sheet sheet = layout_sheet(layout);
        tape_unpack(bytes, size, kind, &(double){NAN}, &sheet);
        block_unpack(bytes, size, &sheet);
        for (size_t row = 0; row < sheet.rows; row++)
            layout_read_entry(layout, sheet.values + row * (size_t)sheet.columns,
                              &(struct entry){0});
        free(sheet.values);
        layout_destroy(layout);
    }
}

static void fuzz_checkpoints(char *bytes, size_t size)
{
    read_as_recording(bytes, size < 4096 ? size : 4096);
    struct machine *machine = new_machine(built_in_model());
    if (checkpoint_restore(machine, "", machine_next_setup(machine), bytes, size, &err))
        step_briefly(machine);
    machine_destroy(machine);
}

/* A fuzzer would never find a checkpoint by itself. */
static void write_checkpoint(const char *path)
{
    struct job job;
    job_parse("[substrate]\nx_mm = -4 4\ny_mm = -3 3\nz_mm = -3 0", "job", &job, &err);
    struct machine *machine = new_machine(built_in_model());
    machine_resume_build(machine, "", &(struct setup){built_in_model(), job});
    step_briefly(machine);
    struct archive saved = checkpoint_save(machine);
    struct output_file file;
    if (output_open(&file, path, &err))
        output_close(&file, fwrite(saved.bytes, 1, saved.size, file.stream) == saved.size, &err);
    free(saved.bytes);
    machine_destroy(machine);
}

static void (*target)(char *bytes, size_t size);

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter)
{
    static const struct {
        const char *name;
        void (*run)(char *bytes, size_t size);
    } targets[] = {{"messages", fuzz_messages}, {"toolpaths", fuzz_toolpaths},
                   {"runs", fuzz_runs},         {"jobs", fuzz_jobs},
                   {"models", fuzz_models},     {"checkpoints", fuzz_checkpoints}};
    const char *wanted = getenv("MELTWIN_FUZZ");
    for (int i = 0; wanted && i < COUNT_OF(targets); i++)
        target = strcmp(targets[i].name, wanted) == 0 ? targets[i].run : target;
    if (!target)
        abort();
    if (target == fuzz_checkpoints)
        write_checkpoint("corpus/checkpoint");
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *bytes = allocate_copy(data, size);
    bytes[size] = '\0';
    target(bytes, size);
    free(bytes);
    return 0;
}
