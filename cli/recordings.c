#include "cli/recordings.h"

#include <stdlib.h>
#include <unistd.h>

static const char service_folder[] = "/var/lib/meltwin";

struct recordings *open_recordings(const char *folder, struct error *err)
{
    char *own = default_state_folder();
    if (!folder)
        folder = access(own, F_OK) != 0 && access(service_folder, F_OK) == 0 ? service_folder : own;
    struct recordings *recordings = recordings_open(folder, err);
    free(own);
    return recordings;
}

bool play_build(struct recordings *recordings, const json_t *build, enum entry_kind kind,
                void (*visit)(void *, const struct entry *), void *context, struct error *err)
{
    struct playback *playback = playback_create(recordings, build, kind, 0);
    struct entry entries[2];
    enum read_result result = playback_next(playback, &entries[0], err);
    for (int now = 0; result == READ_ONE; now = !now) {
        result = playback_next(playback, &entries[!now], err);
        if (result != READ_ONE || !entries[!now].withdraws_previous)
            visit(context, &entries[now]);
    }
    if (playback_lost_rows(playback) > 0)
        remark("%lld of the build's %s were never recorded, as the disk was failing",
               (long long)playback_lost_rows(playback),
               kind == ENTRY_SAMPLE ? "samples" : "setpoints");
    playback_destroy(playback);
    return result == READ_END;
}
