/* Entries reach the disk at once, in small fresh blocks. Sealing joins a build's fresh blocks into
 * large compressed ones, which is where the room is saved. */
#pragma once

#include "daemon/recording/database.h"

/* Call it inside a transaction. A damaged block stays as it is, for its reader to report. */
bool seal_blocks(sqlite3 *database, sqlite3_int64 build, struct error *err);
