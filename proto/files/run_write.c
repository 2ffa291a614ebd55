#include <string.h>

#include "base/text.h"
#include "proto/files/run.h"

enum { LINE_SIZE = (INPUT_COUNT + READING_COUNT + 3 * OUTPUT_COUNT + 1) * NUMBER_TEXT_SIZE };

const struct run_layout pool_layout = {(1U << WIRE_FEED_MM_S) - 1, 0, (1U << POOL_OUTPUTS) - 1};
const struct run_layout bead_layout = {(2U << WIRE_FEED_MM_S) - 1, 0,
                                       (1U << OUTPUT_COUNT) - (1U << POOL_OUTPUTS)};

void row_round(struct row *row)
{
    double *input = row->sample.input;
    for (int i = 0; i < INPUT_COUNT; i++)
        input[i] = round_to_decimals(input[i], input_quantities[i].decimals);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        row->output[i] = round_to_decimals(row->output[i], output_quantities[i].decimals);
}

static void end_line(FILE *file, char *line, char *end)
{
    end[-1] = '\n';
    fwrite(line, 1, (size_t)(end - line), file);
}

static char *put_names(char *end, const struct quantity *quantities, unsigned chosen)
{
    for (; chosen; chosen &= chosen - 1)
        end = stpcpy(stpcpy(end, quantities[__builtin_ctz(chosen)].name), ",");
    return end;
}

void run_write_header(FILE *file, struct run_layout layout)
{
    char line[LINE_SIZE];
    char *end = put_names(line, input_quantities, layout.inputs);
    end = put_names(end, output_quantities, layout.outputs);
    end = put_names(end, reading_quantities, layout.readings);
    for (int i = 0; layout.has_intervals && i < OUTPUT_COUNT; i++)
        if (layout.outputs >> i & 1)
            end += sprintf(end, "%s_low,%s_high,", output_quantities[i].name,
                           output_quantities[i].name);
    end_line(file, line, layout.has_intervals ? stpcpy(end, "quality,") : end);
}

static char *put_cell(char *end, double value, const struct quantity *quantity, bool is_exact)
{
    if (is_exact && !isnan(value) && round_to_decimals(value, quantity->decimals) != value)
        end += snprintf(end, NUMBER_TEXT_SIZE, "%.17g", value);
    else if (!isnan(value))
        end = text_from_number(end, value, quantity->decimals);
    *end = ',';
    return end + 1;
}

static char *put_values(char *end, const double *values, const struct quantity *quantities,
                        unsigned chosen, bool is_exact)
{
    for (; chosen; chosen &= chosen - 1)
        end = put_cell(end, values[__builtin_ctz(chosen)], &quantities[__builtin_ctz(chosen)],
                       is_exact);
    return end;
}

static char *put_row(char *end, struct run_layout layout, const struct row *row)
{
    end = put_values(end, row->sample.input, input_quantities, layout.inputs, layout.is_exact);
    end = put_values(end, row->output, output_quantities, layout.outputs, false);
    return put_values(end, row->sample.reading, reading_quantities, layout.readings,
                      layout.is_exact);
}

void run_write_row(FILE *file, struct run_layout layout, const struct row *row)
{
    char line[LINE_SIZE];
    char *end = put_row(line, layout, row);
    for (int i = 0; layout.has_intervals && i <= 2 * __builtin_popcount(layout.outputs); i++)
        *end++ = ',';
    end_line(file, line, end);
}

void run_write_prediction(FILE *file, struct run_layout layout, const struct prediction *prediction)
{
    char line[LINE_SIZE];
    char *end = put_row(line, layout, &prediction->row);
    for (int i = 0; i < OUTPUT_COUNT; i++)
        if (layout.outputs >> i & 1) {
            end = put_cell(end, prediction->interval[i].low, &output_quantities[i], false);
            end = put_cell(end, prediction->interval[i].high, &output_quantities[i], false);
        }
    end_line(file, line, stpcpy(stpcpy(end, quality_names[prediction->quality]), ","));
}
