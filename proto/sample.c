#include "proto/sample.h"

const char *const quality_names[QUALITY_COUNT] = {"good", "out_of_range", "gap", "recovered",
                                                  "doubtful"};

struct row row_unknown(void)
{
    struct row row;
    for (int i = 0; i < INPUT_COUNT; i++)
        row.sample.input[i] = NAN;
    for (int i = 0; i < OUTPUT_COUNT; i++)
        row.output[i] = NAN;
    for (int i = 0; i < READING_COUNT; i++)
        row.sample.reading[i] = NAN;
    return row;
}

struct sample sample_at(double t_s, struct vec3 position, double power_w, double speed_mm_s)
{
    struct sample sample = {{t_s, position.x, position.y, position.z, power_w, speed_mm_s}};
    for (int i = SPEED_MM_S + 1; i < INPUT_COUNT; i++)
        sample.input[i] = NAN;
    for (int i = 0; i < READING_COUNT; i++)
        sample.reading[i] = NAN;
    return sample;
}

void sample_zero_dark_power(struct sample *sample)
{
    /* No deposition melts with so little, and a pilot beam may be not much more. */
    const struct range dark_w = {-25, 10};
    double *powers_w[] = {&sample->input[POWER_W], &sample->reading[PROGRAMMED_POWER_W]};
    for (int i = 0; i < 2; i++)
        if (*powers_w[i] >= dark_w.low && *powers_w[i] < dark_w.high)
            *powers_w[i] = 0;
}

bool sample_check(const struct sample *sample, struct error *err)
{
    for (int i = 0; i < INPUT_COUNT; i++)
        if (!quantity_check(&input_quantities[i], sample->input[i], err))
            return false;
    return quantity_check(&reading_quantities[PROGRAMMED_POWER_W],
                          sample->reading[PROGRAMMED_POWER_W], err);
}

void sample_archive(struct sample *sample, struct archive *archive)
{
    struct error unused;
    archive_optionals(archive, sample->input, INPUT_COUNT);
    archive_bytes(archive, sample->reading, sizeof sample->reading);
    archive_require(archive, sample_check(sample, &unused));
}

void prediction_archive(struct prediction *prediction, struct archive *archive)
{
    int quality = (int)prediction->quality;
    sample_archive(&prediction->row.sample, archive);
    archive_optionals(archive, prediction->row.output, OUTPUT_COUNT);
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        archive_optionals(archive, &prediction->interval[i].low, 1);
        archive_optionals(archive, &prediction->interval[i].high, 1);
    }
    archive_int(archive, &quality, 0, QUALITY_COUNT - 1);
    prediction->quality = quality;
    archive_bool(archive, &prediction->is_settled);
}
