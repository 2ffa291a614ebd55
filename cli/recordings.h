/* What the commands that read recordings share. */
#pragma once

#include "cli/command.h"
#include "daemon/recording/playback.h"

#define STATE_OPTION(target)                                                                      \
    {                                                                                             \
        "state-dir", 0, "FOLDER", "The daemon's (~/.local/state/meltwin, or else the service's)", \
            option_text, target                                                                   \
    }

/* With no folder, the user's own, or else the system service's. NULL on failure. */
struct recordings *open_recordings(const char *folder, struct error *err);

/* Calls `visit` with each entry of a build, but not with a sample that the twin withdrew. */
bool play_build(struct recordings *recordings, const json_t *build, enum entry_kind kind,
                void (*visit)(void *, const struct entry *), void *context, struct error *err);
