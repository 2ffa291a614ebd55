/* A machine's searches for setpoints: when one is due, what it is given, and what comes of it. */
#pragma once

#include "daemon/machine.h"

/* Whether one is due now, and what it may then do. */
bool machine_can_search(const struct machine *machine, struct aim *aim);
void machine_start_search(struct machine *machine, const struct aim *aim);

/* Starts a search from the present state, if one is due. */
void machine_consider_search(struct machine *machine);

void machine_finish_search(struct machine *machine, struct search *search, double host_s);

void machine_abandon_search(struct machine *machine, struct search *search);
