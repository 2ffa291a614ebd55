#include "cli/paper/data.h"

#include <string.h>

#include "base/memory.h"
#include "cli/command.h"
#include "twin/twin.h"

enum { MOST_FEATURES = 7 };

static const struct range kept_c = {1605, 3200};

/* Its Table 3. */
static const int splits[SPLITS][15] = {{2, 3, 4, 10, 11, 12, 13, 15, 16, 17, 18, 24, 25, 26},
                                       {1, 5, 14, 23, 27}};

static int split_of(int run)
{
    for (int split = 0; split < SPLITS; split++)
        for (const int *listed = splits[split]; *listed; listed++)
            if (*listed == run)
                return split;
    return -1;
}

bool paper_add_run(struct paper_data *data, int run, const char *path, const struct model *model,
                   struct error *err)
{
    int split = split_of(run);
    if (split < 0)
        return true;
    struct input_file input = {0};
    struct twin *twin = twin_create(model, &model->job);
    struct paper_row kept = {run};
    struct prediction prediction;
    enum read_result result = open_input(&input, path, &model->job, err) ? READ_ONE : READ_FAILED;
    while (result == READ_ONE && (result = input_next(&input, &kept.row, err)) == READ_ONE) {
        if (twin_step(twin, &kept.row.sample, &prediction, err) != TWIN_PREDICTED ||
            !range_holds(kept_c, kept.row.output[PEAK_TEMP_C]))
            continue;
        memcpy(kept.twin, prediction.row.output, sizeof kept.twin);
        data->rows[split] = make_room(data->rows[split], &data->capacities[split],
                                      data->counts[split] + 1, sizeof kept);
        data->rows[split][data->counts[split]++] = kept;
    }
    twin_destroy(twin);
    input_close(&input);
    return result == READ_END;
}

void paper_data_release(struct paper_data *data)
{
    for (int split = 0; split < SPLITS; split++)
        free(data->rows[split]);
}

struct range paper_output_range(const struct paper_data *data, enum output output)
{
    struct range range = EMPTY_RANGE;
    for (size_t i = 0; i < data->counts[SPLIT_TRAINING]; i++)
        range_include(&range, data->rows[SPLIT_TRAINING][i].row.output[output]);
    return range;
}

static int features_of(const struct paper_row *row, enum stage stage, double temp_c,
                       double features[MOST_FEATURES])
{
    const double *input = row->row.sample.input;
    struct paper_settings settings = paper_settings_of(row->run);
    const double all[] = {input[T_S],
                          settings.power_w,
                          settings.speed_mm_s,
                          settings.hatch_percent,
                          stage == STAGE_SIZES ? temp_c : input[X_MM],
                          input[Y_MM],
                          input[Z_MM]};
    memcpy(features, all, sizeof all);
    return stage == STAGE_SIZES ? 5 : 7;
}

static float scaled(double value, struct range range)
{
    return range.high > range.low ? (float)((value - range.low) / (range.high - range.low)) : 0;
}

struct dataset paper_dataset(const struct paper_data *data, enum stage stage, enum split split,
                             const double *temps_c)
{
    double features[MOST_FEATURES];
    struct range ranges[MOST_FEATURES + PAPER_OUTPUTS];
    int inputs = 0;
    for (int i = 0; i < COUNT_OF(ranges); i++)
        ranges[i] = i < MOST_FEATURES ? EMPTY_RANGE : paper_output_range(data, i - MOST_FEATURES);
    for (size_t r = 0; r < data->counts[SPLIT_TRAINING]; r++) {
        const struct paper_row *row = &data->rows[SPLIT_TRAINING][r];
        inputs = features_of(row, stage, row->row.output[PEAK_TEMP_C], features);
        for (int i = 0; i < inputs; i++)
            range_include(&ranges[i], features[i]);
    }

    int first_output = stage == STAGE_SIZES ? LENGTH_MM : PEAK_TEMP_C;
    size_t targets = stage == STAGE_SIZES ? PAPER_OUTPUTS - LENGTH_MM : 1;
    size_t count = data->counts[split];
    struct dataset set = {inputs,
                          (int)targets,
                          count,
                          allocate_floats(count * (size_t)inputs),
                          allocate_floats(count * targets),
                          allocate_floats(count * targets),
                          allocate(PAPER_RUNS, sizeof(struct episode)),
                          0};
    for (size_t r = 0; r < count; r++) {
        const struct paper_row *row = &data->rows[split][r];
        features_of(row, stage, temps_c ? temps_c[r] : row->row.output[PEAK_TEMP_C], features);
        for (int i = 0; i < inputs; i++)
            set.inputs[r * (size_t)inputs + (size_t)i] = scaled(features[i], ranges[i]);
        for (int i = 0; i < set.target_count; i++) {
            set.targets[r * targets + (size_t)i] =
                scaled(row->row.output[first_output + i], ranges[MOST_FEATURES + first_output + i]);
            set.importance[r * targets + (size_t)i] = 1;
        }
        if (r == 0 || row->run != row[-1].run)
            set.episodes[set.episode_count++].first = r;
        set.episodes[set.episode_count - 1].end = r + 1;
    }
    return set;
}
