/* A machine's searches for setpoints: when one is due, what it is given, and what comes of it. */
#pragma once

#include "twin/control/governor.h"
#include "twin/control/search.h"
#include "twin/machine/part.h"

/* All zero is disarmed, with no search. */
struct steering {
    struct governor governor;
    struct search *search; /* NULL before it is first needed, and while it is away */
    bool is_searching;
};

/* The machine as it is now. */
struct steered {
    const struct machine_settings *settings;
    const struct setup *setup;
    struct part *part;
    const struct sample *latest;
};

/* A search that is away is then of no use when it comes back. */
void steering_end_build(struct steering *steering);

/* NULL unless one is due. It is away until it is given to one of the next two. */
struct search *steering_begin_search(struct steering *steering, const struct steered *machine);

void steering_abandon_search(struct steering *steering, struct search *search);

/* Returns whether its result may be published. */
bool steering_finish_search(struct steering *steering, struct search *search,
                            const struct steered *machine, struct alarms *alarms);
