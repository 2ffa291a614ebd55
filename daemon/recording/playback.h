/* The samples or the setpoints of a recorded build, in order. */
#pragma once

#include "daemon/recording/entry.h"
#include "daemon/recording/reads.h"
#include "proto/files/lines.h"

struct playback;

/* The build is a row with its `id` and `samples`. Later samples are left out, so a running build
 * looks the same to each pass over it. `first_row` is 0, or a checkpoint's count of samples. */
struct playback *playback_create(struct recordings *recordings, const json_t *build,
                                 enum entry_kind kind, int64_t first_row);
void playback_destroy(struct playback *playback);

enum read_result playback_next(struct playback *playback, struct entry *entry, struct error *err);

/* Those so far that the recorder could not keep. */
int64_t playback_lost_rows(const struct playback *playback);
