/* How a machine's clock runs against the host's: whether its samples have stopped, and how far
 * they lag. A pure state machine.
 *
 * The two clocks share no origin. The samples that came soonest set it, and a later one lags by the
 * host's time since then less the machine's. */
#pragma once

#include <stdbool.h>

/* All zero has heard nothing. */
struct pace {
    bool has_origin;
    double origin_s; /* the host's clock less the machine's, for a sample that does not lag */
    double t_s, heard_host_s, usual_silence_s;
    double lag_s, lagging_for_s;
    bool clock_stands; /* samples come, but their time does not change */
};

/* A machine in lockstep stops its clock for each answer, and so cannot lag. */
void pace_note(struct pace *pace, double t_s, double host_s, bool is_lockstep);

/* For a clock that has been set anew. */
void pace_forget_origin(struct pace *pace);

double pace_stale_after_s(const struct pace *pace);

/* How long ago the machine's clock showed a time. */
double pace_age_s(const struct pace *pace, double t_s, double host_s);
