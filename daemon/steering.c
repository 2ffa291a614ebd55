#include "daemon/steering.h"

#include <string.h>

static bool is_steerable(const struct machine *machine)
{
    const struct sample *latest = &machine->now.latest;
    return fmin(latest->input[POWER_W], latest->reading[PROGRAMMED_POWER_W]) >
           highest_pilot_w(machine->setup.model);
}

static bool search_is_due(const struct machine *machine)
{
    return machine->now.has_prediction && !machine->is_searching &&
           machine_settings_have_target(&machine->settings) &&
           governor_wants_search(&machine->governor, &machine->now.prediction) &&
           is_steerable(machine);
}

/* The machine's latest sample, with the speed that the twin derived if it gave none. */
static struct sample present_sample(const struct machine *machine)
{
    struct sample sample = machine->now.latest;
    if (!(sample.input[SPEED_MM_S] > 0))
        sample.input[SPEED_MM_S] = machine->now.prediction.row.sample.input[SPEED_MM_S];
    return sample;
}

/* After a reload, the build's own model may not suit the settings that the next one's does. */
static bool take_aim(const struct machine *machine, struct aim *aim)
{
    struct error unused;
    struct sample now = present_sample(machine);
    now.input[T_S] = machine->now.prediction.row.sample.input[T_S];
    return governor_check(&machine->settings, machine->setup.model, &unused) &&
           governor_aim(&machine->governor, &machine->settings, machine->setup.model,
                        calibration_scale(&machine->now.calibration), &now, aim, &unused) &&
           governor_restrain(aim, machine->now.prediction.quality, now.input[POWER_W]);
}

void machine_start_search(struct machine *machine, const struct aim *aim)
{
    const struct setup *setup = &machine->setup;
    struct search *search = machine->search;
    if (!search)
        search = search_create(setup->model, &setup->job, &setup->path);
    memcpy(search->machine, machine->name, sizeof search->machine);
    search->build_serial = machine->build_serial;
    search->epoch = machine->governor.epoch;
    search->aim = *aim;
    search->now = present_sample(machine);
    search->heading = machine->now.trail.heading;
    search->result.t_s = machine->now.prediction.row.sample.input[T_S];
    twin_copy(search->twin, machine->twin);

    machine->governor.has_searched = true;
    machine->governor.searched_t_s = search->result.t_s;
    machine->search = NULL;
    machine->is_searching = true;
    machine->outlet.search(machine->outlet.context, search);
}

/* At the first lit sample a moving beam has not yet shown its heading. */
bool machine_can_search(const struct machine *machine, struct aim *aim)
{
    return search_is_due(machine) && machine->now.trail.count > 0 && take_aim(machine, aim);
}

void machine_consider_search(struct machine *machine)
{
    struct aim aim;
    if (machine_can_search(machine, &aim) && !panel_stands(&machine->panel, ALARM_TELEMETRY_STALE))
        machine_start_search(machine, &aim);
}

void machine_abandon_search(struct machine *machine, struct search *search)
{
    machine->search = search;
    machine->is_searching = false;
}

void machine_finish_search(struct machine *machine, struct search *search)
{
    if (search->build_serial != machine->build_serial) {
        search_destroy(search);
        return;
    }
    machine_abandon_search(machine, search);
    if (is_steerable(machine) &&
        governor_accept(&machine->governor, search->epoch, &machine->now.prediction,
                        &search->result, &machine->panel))
        machine_publish(machine, (struct event){TOPIC_SETPOINT, .setpoint = &search->result});
}
