#include "daemon/recording/playback.h"

#include <string.h>

#include "base/memory.h"

bool playback_begin(struct playback *playback, sqlite3 *database, const json_t *build,
                    int64_t first_sample, struct error *err)
{
    *playback = (struct playback){.build = json_integer_value(json_object_get(build, "id")),
                                  .tape_first_sample = first_sample,
                                  .next_sample = first_sample};
    playback->next_tape =
        database_query(database,
                       "SELECT id, first_sample, entries FROM tapes WHERE build = ?1 AND +id <= ?2 "
                       "AND typeof(first_sample) = 'integer' AND (first_sample, id) > (?3, ?4) "
                       "ORDER BY first_sample, id LIMIT 1",
                       playback->build, err);
    sqlite3_bind_int64(playback->next_tape, 2,
                       json_integer_value(json_object_get(build, "last_tape")));
    return playback->next_tape != NULL;
}

static void take_tape(struct playback *playback)
{
    struct tape *tape = &playback->tape;
    const void *bytes = sqlite3_column_blob(playback->next_tape, 2);
    *tape = (struct tape){.bytes = tape->bytes,
                          .size = (size_t)sqlite3_column_bytes(playback->next_tape, 2),
                          .capacity = tape->capacity};
    tape->bytes = make_room(tape->bytes, &tape->capacity, tape->size + 1, 1);
    if (bytes)
        memcpy(tape->bytes, bytes, tape->size);

    playback->tape_id = sqlite3_column_int64(playback->next_tape, 0);
    int64_t first = playback->tape_first_sample = sqlite3_column_int64(playback->next_tape, 1);
    playback->lost_samples += first > playback->next_sample ? first - playback->next_sample : 0;
    playback->next_sample = first;
}

static bool check_still_whole(sqlite3 *database, int64_t build, struct error *err)
{
    sqlite3_stmt *statement =
        database_query(database, "SELECT 1 FROM builds WHERE id = ?1 AND " IS_WHOLE, build, err);
    int result = sqlite3_step(statement);
    if (result == SQLITE_DONE)
        error_set(err, false, "the retention deleted build %lld while it was being read",
                  (long long)build);
    else if (result != SQLITE_ROW)
        database_fault(database, err);
    sqlite3_finalize(statement);
    return result == SQLITE_ROW;
}

static enum read_result read_tape(struct playback *playback, struct error *err)
{
    sqlite3 *database = sqlite3_db_handle(playback->next_tape);
    sqlite3_bind_int64(playback->next_tape, 3, playback->tape_first_sample);
    sqlite3_bind_int64(playback->next_tape, 4, playback->tape_id);
    int result = sqlite3_step(playback->next_tape);
    if (result == SQLITE_ROW)
        take_tape(playback);
    else if (result != SQLITE_DONE)
        database_fault(database, err);
    sqlite3_reset(playback->next_tape);
    if (result == SQLITE_DONE && check_still_whole(database, playback->build, err))
        return READ_END;
    return result == SQLITE_ROW ? READ_ONE : READ_FAILED;
}

enum read_result playback_next(struct playback *playback, struct tape_entry *entry,
                               struct error *err)
{
    while (!tape_read(&playback->tape, entry)) {
        if (playback->tape.read < playback->tape.size) {
            error_set(err, false, "the recording is damaged after sample %lld",
                      (long long)playback->next_sample);
            return READ_FAILED;
        }
        enum read_result result = read_tape(playback, err);
        if (result != READ_ONE)
            return result;
    }
    playback->next_sample += !entry->is_setpoint;
    return READ_ONE;
}

void playback_release(struct playback *playback)
{
    sqlite3_finalize(playback->next_tape);
    free(playback->tape.bytes);
}
