/* The host's clock. A machine's clock is always called t_s. */
#pragma once

#include <time.h>

static inline double clock_now_s(clockid_t id)
{
    struct timespec now;
    clock_gettime(id, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline double host_now_s(void)
{
    return clock_now_s(CLOCK_MONOTONIC);
}

static inline double unix_now_s(void)
{
    return clock_now_s(CLOCK_REALTIME);
}

static inline void host_sleep_s(double seconds)
{
    if (seconds <= 0)
        return;
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)(1e9 * (seconds - (double)whole))}, NULL);
}
