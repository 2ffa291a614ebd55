#include "models/beads/wire_model.h"

#include "base/text.h"

static bool bind(const char names[][PLAIN_NAME_SIZE], int count, struct binding *binding,
                 struct error *err)
{
    const char *list[MOST_BEAD_SETTINGS + MOST_BEAD_OUTPUTS];
    for (int i = 0; i < count; i++)
        list[i] = names[i];
    return mapping_bind(&(struct mapping){0}, list, count, 0, binding, err);
}

bool wire_model_init(struct wire_model *wire, struct bead_model *beads, struct error *err)
{
    const struct bead_model *model = wire->beads = beads;
    struct binding results;
    if (!bind(model->setting_names, model->setting_count, &wire->settings, err) ||
        !bind(model->output_names, model->output_count, &results, err))
        return false;
    for (int i = 0; i < model->setting_count; i++) {
        bool is_sent = false;
        for (int input = FIRST_SETTING; input < INPUT_COUNT; input++)
            is_sent |= wire->settings.place[input] == i;
        if (!is_sent)
            return refuse(
                err,
                "its setting \"%s\" is not a power, a speed or a wire feed with a unit, so "
                "telemetry cannot give it",
                model->setting_names[i]);
    }
    /* In a table of beads, a plain width is the bead's. */
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        int signal = FIRST_OUTPUT_SIGNAL + i;
        if (i == BEAD_WIDTH_MM && results.place[signal] < 0)
            signal = FIRST_OUTPUT_SIGNAL + WIDTH_MM;
        wire->outputs[i] = output_is(i, KIND_BEAD_SIZE) ? results.place[signal] : -1;
        wire->output_units[i] = results.unit[signal];
    }
    return wire->outputs[BEAD_HEIGHT_MM] >= 0 || wire->outputs[BEAD_WIDTH_MM] >= 0 ||
           refuse(err, "it predicts neither height_mm nor width_mm");
}

struct range wire_model_range(const struct wire_model *wire, enum input input)
{
    int place = wire->settings.place[input];
    if (place < 0)
        return (struct range){-INFINITY, INFINITY};
    struct range tried = wire->beads->tried[place];
    return (struct range){unit_convert(wire->settings.unit[input], tried.low),
                          unit_convert(wire->settings.unit[input], tried.high)};
}

bool wire_model_check(const struct wire_model *wire, const struct sample *sample, struct error *err)
{
    return sample->input[POWER_W] == 0 || wire->settings.place[WIRE_FEED_MM_S] < 0 ||
           !isnan(sample->input[WIRE_FEED_MM_S]) ||
           refuse(err, "wire_feed_mm_s is missing, and the bead model needs it");
}

void wire_model_predict(const struct wire_model *wire, struct prediction *prediction)
{
    const double *input = prediction->row.sample.input;
    double settings[MOST_BEAD_SETTINGS];
    for (int i = FIRST_SETTING; i < INPUT_COUNT; i++)
        if (wire->settings.place[i] >= 0)
            settings[wire->settings.place[i]] = input[i] / wire->settings.unit[i].scale;
    bool is_lit = input[POWER_W] > 0;
    prediction->quality = !is_lit || bead_settings_were_tried(wire->beads, settings)
                              ? QUALITY_GOOD
                              : QUALITY_OUT_OF_RANGE;

    for (int i = 0; i < OUTPUT_COUNT; i++) {
        int own = wire->outputs[i];
        double values[3] = {NAN, NAN, NAN};
        if (own >= 0) {
            double value = is_lit ? bead_predict(wire->beads, own, settings) : NAN;
            struct range interval = regressor_interval(&wire->beads->regressors[own], value);
            const double raw[3] = {value, interval.low, interval.high};
            for (int k = 0; k < 3; k++)
                values[k] = round_to_decimals(clamp(unit_convert(wire->output_units[i], raw[k]), 0,
                                                    output_quantities[i].possible.high),
                                              output_quantities[i].decimals);
        }
        prediction->row.output[i] = values[0];
        prediction->interval[i] = (struct range){values[1], values[2]};
    }
}
