/* The inside of a machine, for the files of this folder alone. */
#pragma once

#include "twin/arrival/arrival.h"
#include "twin/machine/link_watch.h"
#include "twin/machine/machine.h"
#include "twin/machine/steering.h"

struct machine {
    char name[MACHINE_NAME_SIZE];
    struct outlet outlet;
    struct machine_settings settings;
    struct setup setup, next_setup;
    struct alarms alarms;
    struct arrivals arrivals;
    struct link_watch link;
    struct steering steering;

    unsigned long build_serial;    /* unlike that of any other build in this process */
    struct part *part;             /* NULL while there is no build */
    struct part *part_before_leap; /* NULL unless the latest sample leapt ahead */

    bool was_recovered;
    bool awaits_build; /* it was armed between builds, so what ended the last does not disarm it */
    bool was_armed;    /* before a restart, and that has yet to be announced */
};

/* With no reason, it does nothing. */
static inline void disarm_for(struct machine *machine, const char *reason)
{
    if (reason)
        governor_disarm(&machine->steering.governor, &machine->alarms, reason);
}

void machine_forget_calibration(struct machine *machine);

/* It forgets the calibration if these are not the sensors of its settings. */
void machine_compare_sensors(struct machine *machine,
                             const struct sensor_declaration sensors[OUTPUT_COUNT]);
