#include "cli/command.h"
#include "proto/files/disk.h"
#include "twin/twin.h"

struct doubts {
    long rows;
    double first_t_s;
    const char *cause;
};

static void note_doubt(struct doubts *doubts, const struct prediction *prediction,
                       const char *cause)
{
    if (doubts->rows++ == 0)
        *doubts = (struct doubts){1, prediction->row.sample.input[T_S], cause};
}

static void remark_on_doubts(const struct doubts *doubts, enum quality quality)
{
    if (doubts->rows > 0)
        remark("%ld rows, the first at t_s = %.15g, have the quality %s, because %s", doubts->rows,
               doubts->first_t_s, quality_names[quality], doubts->cause);
}

static bool predict(const struct model *model, const struct job *job, struct input_file *input,
                    FILE *file, struct error *err)
{
    struct twin *twin = twin_create(model, job);
    enum read_result read = READ_ONE;
    enum twin_result result = TWIN_WAITING;
    struct run_layout layout = model_layout(model);
    struct doubts out_of_range = {0};
    struct doubts doubtful = {0};
    run_write_header(file, layout);
    for (struct row row; result != TWIN_REFUSED && !ferror(file) &&
                         (read = input_next(input, &row, err)) == READ_ONE;) {
        struct prediction prediction;
        result = twin_step(twin, &row.sample, &prediction, err);
        if (result != TWIN_PREDICTED)
            continue;
        run_write_prediction(file, layout, &prediction);
        if (prediction.quality == QUALITY_OUT_OF_RANGE)
            note_doubt(&out_of_range, &prediction,
                       "they are outside what the model was trained on, or its mesh can show");
        if (prediction.quality == QUALITY_DOUBTFUL)
            note_doubt(&doubtful, &prediction, missed_cause_texts[twin_missed(twin)->cause]);
    }
    twin_destroy(twin);
    remark_on_doubts(&out_of_range, QUALITY_OUT_OF_RANGE);
    remark_on_doubts(&doubtful, QUALITY_DOUBTFUL);
    return result == TWIN_REFUSED ? input_fault(input, err) : read != READ_FAILED;
}

bool command_predict(int argc, char **argv, struct error *err)
{
    const char *job_path = NULL;
    const char *model_path = NULL;
    const char *output_path = NULL;
    const struct option_spec options[] = {
        JOB_OPTION(&job_path), MODEL_OPTION(&model_path), OUTPUT_OPTION(&output_path), {0}};
    struct operands operands = options_parse(
        &(struct usage){"INPUT",
                        "Step the twin along a toolpath or run, and write the numbers that "
                        "meltwind would publish.\v"
                        "Example:\n  meltwin predict part.gcode -o predicted.csv",
                        1, 1, options},
        argc, argv);

    struct job job;
    struct input_file input = {0};
    struct output_file output;
    struct model *model = load_model(model_path, job_path, &job, err);
    bool ok = model && open_input(&input, operands.at[0], &job, err) &&
              output_open(&output, output_path, err) &&
              output_close(&output, predict(model, &job, &input, output.stream, err), err);
    input_close(&input);
    model_destroy(model);
    return ok;
}
