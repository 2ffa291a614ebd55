#include "twin/arrival/pace.h"

#include "proto/setpoint.h"

static const double shortest_stale_s = 1.25, stale_intervals = 2.5;

/* The share of the time by which a machine's clock may run slow without that being a lag. A queue
 * that grows more slowly than the first is missed. One that has been found is forgiven at the
 * second. */
static const double slow_clock = 0.005, slow_clock_once_lagging = 0.0005;

double pace_stale_after_s(const struct pace *pace)
{
    return greater(shortest_stale_s, stale_intervals * pace->usual_silence_s);
}

void pace_note(struct pace *pace, double t_s, double host_s, bool is_lockstep)
{
    pace->clock_stands = pace->has_origin && t_s == pace->t_s;
    if (pace->clock_stands)
        return;
    double silence_s = pace->heard_host_s > 0 ? host_s - pace->heard_host_s : 0;
    bool was_lagging = pace->lag_s > SETPOINT_LIFE_S;
    pace->usual_silence_s +=
        0.2 * (lesser(silence_s, pace_stale_after_s(pace)) - pace->usual_silence_s);
    pace->origin_s += silence_s * (was_lagging ? slow_clock_once_lagging : slow_clock);
    /* It takes two early samples in a row, since one may only have had a wrong time. */
    double later_origin_s = greater(host_s - t_s, pace->heard_host_s - pace->t_s);
    pace->origin_s = pace->has_origin ? lesser(pace->origin_s, later_origin_s) : host_s - t_s;
    pace->has_origin = !is_lockstep;
    pace->t_s = t_s;
    pace->heard_host_s = host_s;
    pace->lag_s = pace_age_s(pace, t_s, host_s);
    pace->lagging_for_s =
        was_lagging && pace->lag_s > SETPOINT_LIFE_S ? pace->lagging_for_s + silence_s : 0;
}

void pace_forget_origin(struct pace *pace)
{
    pace->has_origin = false;
    pace->lag_s = pace->lagging_for_s = 0;
}

double pace_age_s(const struct pace *pace, double t_s, double host_s)
{
    return pace->has_origin ? host_s - pace->origin_s - t_s : pace->t_s - t_s;
}
