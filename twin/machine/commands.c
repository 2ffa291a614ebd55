/* What a person may tell a machine. */
#include "twin/machine/machine_state.h"

void machine_load(struct machine *machine, struct setup setup)
{
    path_release(&machine->next_setup.path);
    machine->next_setup = setup;
    if (!machine->part)
        machine->setup = (struct setup){setup.model, setup.job};
}

bool machine_change_settings(struct machine *machine, const struct machine_settings *settings,
                             struct error *err)
{
    const struct model *model = machine->next_setup.model;
    if (!machine_settings_check(settings, err) || !governor_check(settings, model, err))
        return false;
    machine_compare_sensors(machine, settings->sensor);
    machine->settings = *settings;
    governor_note_new_settings(&machine->steering.governor);
    if (!machine_settings_have_target(settings)) {
        disarm_for(machine, "the machine has no target");
        alarms_clear(&machine->alarms, ALARM_TARGET_UNREACHABLE);
    }
    if (!governor_check_evidence(settings, model, &(struct error){0}))
        disarm_for(machine, "no sensor is declared");
    return true;
}

bool machine_arm(struct machine *machine, struct error *err)
{
    const char *name = machine->name;
    if (!machine_settings_have_target(&machine->settings))
        return refuse(
            err, "%s has no target; give it one first, as in: meltwin ctl target %s depth_mm=1.2",
            name, name);
    if (!governor_check_evidence(&machine->settings, machine->next_setup.model, err))
        return failed_at(err, "%s", name);
    if (!link_check_for_arming(&machine->link, &machine->alarms, name, err))
        return false;
    /* What was wrong with a finished build says nothing about the next. */
    bool is_between_builds = machine->arrivals.now.is_over;
    const char *doubt = machine->part ? part_doubt(machine->part, &machine->alarms) : NULL;
    if (doubt && !is_between_builds)
        return refuse(err,
                      "the twin of %s is doubtful, because %s; if you know it to be right, say so "
                      "with: meltwin ctl confirm %s",
                      name, doubt, name);
    governor_arm(&machine->steering.governor, &machine->alarms);
    machine->awaits_build = is_between_builds;
    return true;
}

void machine_disarm(struct machine *machine, const char *reason)
{
    machine->was_armed &= reason != NULL;
    governor_disarm(&machine->steering.governor, &machine->alarms, reason);
}

void machine_confirm(struct machine *machine)
{
    struct part *part = machine->part;
    if (part && twin_missed(part->twin))
        missed_forget(twin_missed(part->twin));
    if (part && part_doubt(part, &machine->alarms))
        machine_forget_calibration(machine);
    pace_forget_origin(&machine->link.pace);
    alarms_clear(&machine->alarms, ALARM_DOUBTFUL);
    alarms_clear(&machine->alarms, ALARM_TELEMETRY_LAG);
}

struct alarms *machine_alarms(struct machine *machine)
{
    return &machine->alarms;
}
