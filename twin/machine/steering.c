#include "twin/machine/steering.h"

#include <assert.h>
#include <string.h>

void steering_end_build(struct steering *steering)
{
    search_destroy(steering->search);
    steering->search = NULL;
    steering->is_searching = false;
    governor_restart(&steering->governor);
}

static bool is_steerable(const struct steered *machine)
{
    const struct sample *latest = machine->latest;
    return fmin(latest->input[POWER_W], latest->reading[PROGRAMMED_POWER_W]) >
           highest_pilot_w(machine->setup->model, machine->settings);
}

/* At the first lit sample a moving beam has not yet shown its heading. */
static bool search_is_due(const struct steering *steering, const struct steered *machine)
{
    const struct part *part = machine->part;
    return part->has_prediction && !steering->is_searching &&
           machine_settings_have_target(machine->settings) &&
           governor_wants_search(&steering->governor, &part->prediction) && is_steerable(machine) &&
           part->trail.count > 0;
}

/* The machine's latest sample as the twin took it: with no noise in its place, and with a speed. */
static struct sample present_sample(const struct steered *machine)
{
    struct sample sample = *machine->latest;
    struct vec3 at = twin_place(machine->part->twin);
    memcpy(&sample.input[X_MM], &at, sizeof at);
    if (!(sample.input[SPEED_MM_S] > 0))
        sample.input[SPEED_MM_S] = machine->part->prediction.row.sample.input[SPEED_MM_S];
    return sample;
}

/* After a reload, the build's own model may not suit the settings that the next one's does. */
static bool take_aim(const struct governor *governor, const struct steered *machine,
                     double power_scale, struct aim *aim)
{
    const struct part *part = machine->part;
    const struct model *model = machine->setup->model;
    struct error unused;
    struct sample now = present_sample(machine);
    now.input[T_S] = part->prediction.row.sample.input[T_S];
    bool is_trusted =
        part->prediction.quality == QUALITY_GOOD && !calibration_is_at_bound(&part->calibration);
    return governor_check(machine->settings, model, &unused) &&
           governor_aim(governor, machine->settings, model, power_scale, &now, aim, &unused) &&
           (is_trusted || governor_restrain(aim, now.input[POWER_W]));
}

/* One pyrometer cannot tell a cold pool from its own low reading, or a hot one from a high. */
static void prepare_cap(const struct governor *governor, const struct steered *machine,
                        struct search *search)
{
    const struct part *part = machine->part;
    search->is_capped = part->uncorrected && !machine->settings->may_exceed_program &&
                        take_aim(governor, machine, 1, &search->uncorrected_aim);
    search->has_floor = calibration_scale(&part->calibration) > LARGE_CORRECTION;
    search->reported_program_w = machine->latest->reading[PROGRAMMED_POWER_W];
    search->unsteered_w = part->unsteered_w;
    if (search->is_capped && search->uncorrected)
        twin_copy(search->uncorrected, part->uncorrected);
    else if (search->is_capped)
        search->uncorrected = twin_duplicate(part->uncorrected);
}

struct search *steering_begin_search(struct steering *steering, const struct steered *machine)
{
    const struct setup *setup = machine->setup;
    const struct part *part = machine->part;
    struct governor *governor = &steering->governor;
    struct aim aim;
    if (!search_is_due(steering, machine) ||
        !take_aim(governor, machine, calibration_scale(&part->calibration), &aim))
        return NULL;
    struct search *search = steering->search
                                ? steering->search
                                : search_create(setup->model, &setup->job, &setup->path);
    search->epoch = governor->epoch;
    search->aim = aim;
    search->now = present_sample(machine);
    search->heading = part->trail.heading;
    search->result.t_s = part->prediction.row.sample.input[T_S];
    twin_copy(search->twin, part->twin);
    prepare_cap(governor, machine, search);

    governor->has_searched = true;
    governor->searched_t_s = search->result.t_s;
    steering->search = NULL;
    steering->is_searching = true;
    return search;
}

void steering_abandon_search(struct steering *steering, struct search *search)
{
    assert(steering->is_searching && !steering->search);
    steering->search = search;
    steering->is_searching = false;
}

bool steering_finish_search(struct steering *steering, struct search *search,
                            const struct steered *machine, struct alarms *alarms)
{
    steering_abandon_search(steering, search);
    if (!is_steerable(machine) ||
        !governor_accept(&steering->governor, search->epoch, &machine->part->prediction,
                         &search->result, alarms))
        return false;
    machine->part->has_been_steered |= search->result.is_armed;
    return true;
}
