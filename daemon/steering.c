#include "daemon/steering.h"

#include <string.h>

#include "proto/wire/setpoint.h"

static bool is_steerable(const struct machine *machine)
{
    const struct sample *latest = &machine->now.latest;
    return fmin(latest->input[POWER_W], latest->reading[PROGRAMMED_POWER_W]) >
           highest_pilot_w(machine->setup.model);
}

/* Whether a machine may still act on what comes of its state at a time. */
static bool is_fresh(const struct machine *machine, double t_s, double host_s)
{
    return !machine->governor.is_armed ||
           (pace_age_s(&machine->pace, t_s, host_s) < SETPOINT_LIFE_S &&
            host_s >= machine->senders.unsure_until_host_s);
}

static bool search_is_due(const struct machine *machine)
{
    return machine->now.has_prediction && !machine->is_searching &&
           is_fresh(machine, machine->pace.t_s, machine->pace.heard_host_s) &&
           machine_settings_have_target(&machine->settings) &&
           governor_wants_search(&machine->governor, &machine->now.prediction) &&
           is_steerable(machine);
}

/* The machine's latest sample as the twin took it: with no noise in its place, and with a speed. */
static struct sample present_sample(const struct machine *machine)
{
    struct sample sample = machine->now.latest;
    struct vec3 at = twin_place(machine->twin);
    memcpy(&sample.input[X_MM], &at, sizeof at);
    if (!(sample.input[SPEED_MM_S] > 0))
        sample.input[SPEED_MM_S] = machine->now.prediction.row.sample.input[SPEED_MM_S];
    return sample;
}

/* After a reload, the build's own model may not suit the settings that the next one's does. */
static bool take_aim(const struct machine *machine, double power_scale, struct aim *aim)
{
    struct error unused;
    struct sample now = present_sample(machine);
    now.input[T_S] = machine->now.prediction.row.sample.input[T_S];
    bool is_trusted = machine->now.prediction.quality == QUALITY_GOOD &&
                      !calibration_is_at_bound(&machine->now.calibration);
    return governor_check(&machine->settings, machine->setup.model, &unused) &&
           governor_aim(&machine->governor, &machine->settings, machine->setup.model, power_scale,
                        &now, aim, &unused) &&
           (is_trusted || governor_restrain(aim, now.input[POWER_W]));
}

/* One pyrometer cannot tell a cold pool from its own low reading. */
static void prepare_cap(const struct machine *machine, struct search *search)
{
    search->is_capped = machine->uncorrected && !machine->settings.may_exceed_program &&
                        take_aim(machine, 1, &search->uncorrected_aim);
    search->reported_program_w = machine->now.latest.reading[PROGRAMMED_POWER_W];
    search->unsteered_w = machine->now.unsteered_w;
    if (search->is_capped && search->uncorrected)
        twin_copy(search->uncorrected, machine->uncorrected);
    else if (search->is_capped)
        search->uncorrected = twin_duplicate(machine->uncorrected);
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
    prepare_cap(machine, search);

    machine->governor.has_searched = true;
    machine->governor.searched_t_s = search->result.t_s;
    machine->search = NULL;
    machine->is_searching = true;
    machine->outlet.search(machine->outlet.context, search);
}

/* At the first lit sample a moving beam has not yet shown its heading. */
bool machine_can_search(const struct machine *machine, struct aim *aim)
{
    return search_is_due(machine) && machine->now.trail.count > 0 &&
           take_aim(machine, calibration_scale(&machine->now.calibration), aim);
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

void machine_finish_search(struct machine *machine, struct search *search, double host_s)
{
    if (search->build_serial != machine->build_serial) {
        search_destroy(search);
        return;
    }
    machine_abandon_search(machine, search);
    if (!is_steerable(machine) || !is_fresh(machine, search->result.t_s, host_s) ||
        !governor_accept(&machine->governor, search->epoch, &machine->now.prediction,
                         &search->result, &machine->panel))
        return;
    machine->now.has_been_steered |= search->result.is_armed;
    machine_publish(machine, (struct event){TOPIC_SETPOINT, .setpoint = &search->result});
}
