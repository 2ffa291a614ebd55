#include "cli/recordings.h"

#include <stdlib.h>
#include <unistd.h>

static const char service_folder[] = "/var/lib/meltwin";

sqlite3 *open_recordings(const char *folder, struct error *err)
{
    char *own = default_state_folder();
    if (!folder)
        folder = access(own, F_OK) != 0 && access(service_folder, F_OK) == 0 ? service_folder : own;
    sqlite3 *database = database_open(folder, false, err);
    free(own);
    return database;
}

bool play_build(sqlite3 *database, const json_t *build,
                void (*visit)(void *, const struct tape_entry *), void *context, struct error *err)
{
    struct playback playback;
    struct tape_entry entry;
    enum read_result result =
        playback_begin(&playback, database, json_integer_value(json_object_get(build, "id")), 0,
                       err)
            ? READ_ONE
            : READ_FAILED;
    while (result == READ_ONE && (result = playback_next(&playback, &entry, err)) == READ_ONE)
        visit(context, &entry);
    if (playback.lost_samples > 0)
        remark("%lld of the build's samples were never recorded, as the disk was failing",
               (long long)playback.lost_samples);
    playback_release(&playback);
    return result == READ_END;
}
