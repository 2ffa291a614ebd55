/* What the commands that read recordings share. */
#pragma once

#include "cli/command.h"
#include "daemon/recording/reads.h"

#define STATE_OPTION(target)                                                                      \
    {                                                                                             \
        "state-dir", 0, "FOLDER", "The daemon's (~/.local/state/meltwin, or else the service's)", \
            option_text, target                                                                   \
    }

/* With no folder, the user's own, or else the system service's. NULL on failure. */
sqlite3 *open_recordings(const char *folder, struct error *err);

/* Calls `visit` with each entry of a build. */
bool play_build(sqlite3 *database, const json_t *build,
                void (*visit)(void *, const struct tape_entry *), void *context, struct error *err);
