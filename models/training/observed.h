/* Runs as a twin would see them: the features of every tick, beside the true outputs. */
#pragma once

#include "models/surrogate/observer.h"

struct observed_tick {
    float features[FEATURE_COUNT];
    float outputs[POOL_OUTPUTS]; /* NAN where the run does not say */
    bool is_settled, starts_episode;
};

/* Ticks on which the twin rests are left out. */
struct observed_run {
    const char *path;
    struct job job;
    struct observed_tick *ticks;
    size_t count, capacity;
    struct error err; /* has text if the run could not be read */
};

/* NAME.ini for NAME.csv. The caller frees it. */
char *job_path_of_run(const char *run_path);

/* That file's job, with the fallback's material and beam unless it names its own. With no such file
 * it is the fallback. */
bool job_of_run(const char *run_path, const struct job *fallback, struct job *job,
                struct error *err);

struct observing {
    const struct job *fallback_job;
    bool with_field;
    struct thread_pool *thread_pool;
};

/* NULL on failure. */
struct observed_run *observe_runs(char *const *paths, int count, struct observing how,
                                  struct error *err);
void observed_runs_destroy(struct observed_run *runs, int count);
