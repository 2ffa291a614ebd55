#include "twin/sensors/history.h"

void history_add(struct history *history, struct expectation expectation)
{
    history->ring[history->count++ % HISTORY_LENGTH] = expectation;
}

struct expectation history_at(const struct history *history, double t_s)
{
    for (unsigned back = 1; back < HISTORY_LENGTH && back < history->count; back++) {
        struct expectation after = history->ring[(history->count - back) % HISTORY_LENGTH];
        struct expectation before = history->ring[(history->count - back - 1) % HISTORY_LENGTH];
        if (before.t_s > t_s + 1e-6)
            continue;
        double share = clamp((t_s - before.t_s) / (after.t_s - before.t_s), 0, 1);
        after.value = before.value + share * (after.value - before.value);
        after.is_settled &= before.is_settled;
        return after;
    }
    return (struct expectation){.is_settled = false};
}
