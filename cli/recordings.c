#include "cli/recordings.h"

#include <stdlib.h>
#include <unistd.h>

#include "twin/arrival/arrival.h"

static const char service_folder[] = "/var/lib/meltwin";

sqlite3 *open_recordings(const char *folder, struct error *err)
{
    char *own = default_state_folder();
    if (!folder)
        folder = access(own, F_OK) != 0 && access(service_folder, F_OK) == 0 ? service_folder : own;
    sqlite3 *database = database_open(folder, DATABASE_TO_READ, err);
    free(own);
    return database;
}

/* It passes entries on, but not a sample that leapt ahead and that the twin then took back. */
struct sieve {
    void (*visit)(void *, const struct tape_entry *);
    void *context;
    double latest_s;
    bool holds_leap;
    struct tape_entry leap;
};

static void sift(struct sieve *sieve, const struct tape_entry *entry)
{
    if (entry->is_setpoint) {
        sieve->visit(sieve->context, entry);
        return;
    }
    double twin_s = entry->telemetry.sample.input[T_S] - entry->clock_offset_s;
    if (sieve->holds_leap && twin_s >= sieve->latest_s)
        sieve->visit(sieve->context, &sieve->leap);
    sieve->holds_leap = twin_s - sieve->latest_s > LEAP_S;
    sieve->latest_s = twin_s;
    if (sieve->holds_leap)
        sieve->leap = *entry;
    else
        sieve->visit(sieve->context, entry);
}

bool play_build(sqlite3 *database, const json_t *build,
                void (*visit)(void *, const struct tape_entry *), void *context, struct error *err)
{
    struct playback playback;
    struct tape_entry entry;
    struct sieve sieve = {visit, context, INFINITY};
    enum read_result result =
        playback_begin(&playback, database, build, 0, err) ? READ_ONE : READ_FAILED;
    while (result == READ_ONE && (result = playback_next(&playback, &entry, err)) == READ_ONE)
        sift(&sieve, &entry);
    if (sieve.holds_leap)
        visit(context, &sieve.leap);
    if (playback.lost_samples > 0)
        remark("%lld of the build's samples were never recorded, as the disk was failing",
               (long long)playback.lost_samples);
    playback_release(&playback);
    return result == READ_END;
}
