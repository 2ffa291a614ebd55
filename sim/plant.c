#include "sim/plant.h"

#include <string.h>

#include "base/text.h"
#include "proto/setpoint.h"

const char *const fault_names[] = {"loss", "fouling", "frozen", "link", NULL};

struct plant_settings plant_settings_default(void)
{
    struct plant_settings settings = {.absorptivity_scale = 1,
                                      .gain = 1,
                                      .noise_c = 15,
                                      .delay_s = 0.03,
                                      .saturation_c = INFINITY,
                                      .seed = 1};
    for (int fault = 0; fault < FAULT_COUNT; fault++)
        settings.faults[fault].from_s = NAN;
    return settings;
}

struct plant plant_of(const struct plant_settings *settings, const struct job *job,
                      const struct path *path)
{
    return (struct plant){.settings = *settings,
                          .simulation = simulation_of(job, path, NULL),
                          .random = random_stream((uint64_t)settings->seed, 0)};
}

void plant_release(struct plant *plant)
{
    simulation_release(&plant->simulation);
}

static double now_s(const struct plant *plant)
{
    return tick_time_s(plant->simulation.next_tick - 1);
}

/* Negative or NAN before it begins. */
static double fault_age_s(const struct plant *plant, enum fault fault)
{
    return now_s(plant) - plant->settings.faults[fault].from_s + 1e-9;
}

bool plant_is_linked(const struct plant *plant)
{
    return !(fault_age_s(plant, FAULT_LINK) >= 0);
}

bool plant_has_finished(const struct plant *plant)
{
    return simulation_has_finished(&plant->simulation);
}

void plant_obey(struct plant *plant, const struct setpoint *setpoint)
{
    double life_s = setpoint_life_left_s(
        setpoint, plant->simulation.cursor.path->start_s + greater(now_s(plant), 0), 0);
    if (!setpoint->is_armed || !plant_is_linked(plant) || !(setpoint->setting[0] > 0) ||
        !(life_s > 0))
        return;
    plant->setpoint = *setpoint;
    plant->expires_s = now_s(plant) + life_s;
}

static double delivered_share(const struct plant *plant)
{
    const struct plant_settings *settings = &plant->settings;
    double share = settings->absorptivity_scale;
    if (fault_age_s(plant, FAULT_LOSS) >= 0)
        share *= 1 - settings->faults[FAULT_LOSS].amount;
    if (fault_age_s(plant, FAULT_FOULING) >= 0)
        share *= greater(1 - settings->faults[FAULT_FOULING].amount *
                                 fault_age_s(plant, FAULT_FOULING) / 60,
                         0.01);
    return share;
}

/* Sets what the machine does until the next sample, and reports it in this one. */
static void drive(struct plant *plant, struct sample *sample)
{
    struct drive *drive = &plant->simulation.drive;
    double *input = sample->input;
    double programmed_w = sample->reading[PROGRAMMED_POWER_W] = input[POWER_W];
    drive->delivered_share = delivered_share(plant);
    drive->pace = 1;
    if (plant->expires_s == 0 || programmed_w == 0)
        return;

    double *power_w = &plant->setpoint.setting[0];
    double speed_mm_s = plant->setpoint.setting[SPEED_MM_S - FIRST_SETTING];
    double most_w = plant->settings.ramp_w_s * TICK_S;
    if (now_s(plant) > plant->expires_s)
        *power_w += clamp(programmed_w - *power_w, -most_w, most_w);
    else if (plant->settings.obeys_speed && speed_mm_s > 0 && input[SPEED_MM_S] > 0)
        drive->pace = speed_mm_s / input[SPEED_MM_S];
    input[POWER_W] = round_to_decimals(*power_w, input_quantities[POWER_W].decimals);
    drive->power_w = input[POWER_W] / path_duty(&plant->simulation.cursor);
    input[SPEED_MM_S] *= drive->pace;
}

static void measure(struct plant *plant, struct row *row)
{
    const struct plant_settings *settings = &plant->settings;
    double *past_c = plant->past_temps_c;
    memmove(past_c + 1, past_c, LONGEST_DELAY_TICKS * sizeof *past_c);
    for (int i = 0; i <= (now_s(plant) > 0 ? 0 : LONGEST_DELAY_TICKS); i++)
        past_c[i] = row->output[PEAK_TEMP_C];
    double reading_c = settings->gain * past_c[lround(settings->delay_s * TICKS_PER_S)] +
                       settings->offset_c + settings->noise_c * random_normal(&plant->random);
    if (!(fault_age_s(plant, FAULT_FROZEN) >= 0))
        plant->reading_c = round_to_decimals(lesser(reading_c, settings->saturation_c), 2);
    row->sample.reading[PEAK_TEMP_C] = plant->reading_c;
}

bool plant_next(struct plant *plant, struct row *row)
{
    if (!simulation_next(&plant->simulation, row))
        return false;
    drive(plant, &row->sample);
    measure(plant, row);
    return true;
}
