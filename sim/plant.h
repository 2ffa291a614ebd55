/* The fine solver as a machine: it reports what a machine would, obeys armed setpoints, and can be
 * given faults. It has no socket or clock. */
#pragma once

#include "base/random.h"
#include "proto/events.h"
#include "sim/simulation.h"

enum fault { FAULT_LOSS, FAULT_FOULING, FAULT_FROZEN, FAULT_LINK, FAULT_COUNT };
enum { LONGEST_DELAY_TICKS = 100 };

extern const char *const fault_names[FAULT_COUNT + 1];

struct plant_settings {
    double absorptivity_scale;
    /* The pyrometer reads gain * truth + offset + noise, late, and no higher than its saturation.
     */
    double gain, offset_c, noise_c, delay_s, saturation_c;
    double ramp_w_s; /* back to the programmed power when setpoints stop; 0 holds the last */
    bool obeys_speed;
    struct {
        double from_s; /* NAN for a fault that does not happen */
        double amount; /* a share of the power: at once for a loss, each minute for fouling */
    } faults[FAULT_COUNT];
    int seed;
};

struct plant {
    struct plant_settings settings;
    struct simulation simulation;
    struct random random;
    double past_temps_c[LONGEST_DELAY_TICKS + 1], reading_c;
    struct setpoint setpoint;
    double expires_s; /* 0 until a setpoint has been obeyed */
};

struct plant_settings plant_settings_default(void);

/* Of a job and path that have passed simulation_check(). */
struct plant plant_of(const struct plant_settings *settings, const struct job *job,
                      const struct path *path);
void plant_release(struct plant *plant);

/* One tick. The row's sample is the telemetry, and its outputs the truth. False after the last. */
bool plant_next(struct plant *plant, struct row *row);
bool plant_has_finished(const struct plant *plant);
bool plant_is_linked(const struct plant *plant);

/* It takes effect from the next sample. One that is advisory, or past its time, is ignored. */
void plant_obey(struct plant *plant, const struct setpoint *setpoint);
