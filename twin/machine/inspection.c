/* What a machine shows of itself. */
#include <string.h>

#include "base/text.h"
#include "twin/alerts/limits.h"
#include "twin/machine/machine_state.h"

void machine_status(const struct machine *machine, double host_s, struct machine_status *status)
{
    static const struct part no_part;
    const struct part *part = machine->part ? machine->part : &no_part;
    const struct arrivals *arrivals = &machine->arrivals;
    const struct governor *governor = &machine->steering.governor;
    const struct job *job = &machine->setup.job;
    memcpy(status->name, machine->name, sizeof status->name);
    memcpy(status->build, arrivals->build, sizeof status->build);
    memcpy(status->model, machine->setup.model->identity, sizeof status->model);
    status->kind = machine->setup.model->kind;
    status->seq = arrivals->now.seq;
    status->samples = arrivals->samples;
    status->late_samples = arrivals->late_samples;
    status->silent_s =
        arrivals->samples ? round_to_decimals(host_s - machine->link.pace.heard_host_s, 1) : NAN;
    status->bead_width_mm = job->deposit.width_mm;
    status->layer_mm = job->deposit.layer_mm;
    status->is_armed = governor->is_armed;
    status->is_stale = alarm_stands(&machine->alarms, ALARM_TELEMETRY_STALE);
    status->has_finished = machine->link.has_finished;
    status->has_prediction = part->has_prediction;
    status->prediction = part->prediction;
    status->has_setpoint = governor->has_setpoint;
    status->setpoint = governor->latest;
    for (int i = 0; i < OUTPUT_COUNT; i++) {
        const struct monitor *monitor = &part->calibration.monitors[i];
        status->target[i] = machine->settings.target[i];
        status->band[i] = band_of(&machine->settings, i);
        status->measured[i] = monitor->has_reading ? monitor->reading : NAN;
    }
    status->calibration = part->calibration.state;
    status->power_scale = calibration_scale(&part->calibration);
    status->absorptivity = round_to_decimals(job->beam.absorptivity * status->power_scale, 4);
    status->alert_count = alarms_list(&machine->alarms, status->alerts, MOST_SHOWN_ALERTS);
}

const char *machine_name(const struct machine *machine)
{
    return machine->name;
}

const char *machine_build(const struct machine *machine)
{
    return machine->arrivals.build;
}

const struct machine_settings *machine_settings(const struct machine *machine)
{
    return &machine->settings;
}

const struct setup *machine_setup(const struct machine *machine)
{
    return &machine->setup;
}

const struct setup *machine_next_setup(const struct machine *machine)
{
    return &machine->next_setup;
}

bool machine_is_armed(const struct machine *machine)
{
    return machine->steering.governor.is_armed;
}
