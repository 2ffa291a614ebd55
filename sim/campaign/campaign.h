/* Simulates a plan's builds into a folder: NAME.csv, the run, and NAME.ini, its job. */
#pragma once

#include "sim/campaign/build.h"

struct campaign {
    struct plan plan;
    const char *folder;
    int threads;
    /* Called by one thread at a time. Work is counted in seconds of path. */
    void (*progress)(void *context, double done, double total);
    void *context;
};

/* Builds that are already in the folder are kept, so an interrupted campaign resumes.
 * Under mpirun, call it on the first rank; the others call campaign_assist(). */
bool campaign_run(const struct campaign *campaign, struct error *err);
void campaign_assist(void);

/* Where a build's run is saved. The caller frees it. */
char *campaign_run_path(const struct campaign *campaign, int index);
