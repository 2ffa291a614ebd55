/* The one rule for how long a setpoint may be acted on. */
#pragma once

#include "proto/events.h"

#define SETPOINT_LIFE_S 0.5

/* What is left of its life when the machine's clock shows `t_s`, `held_s` after it arrived. It has
 * none if that clock has gone back to before it. */
static inline double setpoint_life_left_s(const struct setpoint *setpoint, double t_s,
                                          double held_s)
{
    double age_s = t_s - setpoint->t_s;
    return age_s >= -TICK_S ? setpoint->valid_for_s - greater(age_s, held_s) : 0;
}
