#include "daemon/recording/playback.h"

#include "base/memory.h"
#include "daemon/recording/compression.h"
#include "daemon/recording/database.h"
#include "daemon/recording/tape.h"

/* It holds no transaction between blocks. A reader that stalled in one would make the daemon's
 * write-ahead log grow for as long as it stalled. So blocks may be sealed under it, and it goes by
 * the count of rows. */
struct playback {
    sqlite3 *database;
    int64_t build, next_row, end_row, lost_rows;
    enum entry_kind kind;

    bool is_past_tapes; /* a build that schema 1 began has them before its blocks */
    int64_t tape_id, tape_first_sample;
    double tape_t_s;

    struct layout *layout;
    struct sheet sheet;
    size_t next_in_sheet;
    bool is_damaged; /* after the rows in the sheet */
};

struct playback *playback_create(struct recordings *recordings, const json_t *build,
                                 enum entry_kind kind, int64_t first_row)
{
    struct playback *playback = allocate(1, sizeof *playback);
    *playback = (struct playback){
        .database = recordings->database,
        .build = json_integer_value(json_object_get(build, "id")),
        .next_row = first_row,
        .end_row = kind == ENTRY_SAMPLE ? json_integer_value(json_object_get(build, "samples"))
                                        : INT64_MAX,
        .kind = kind,
        .tape_first_sample = first_row,
        .tape_t_s = NAN,
        .layout = tape_layout(kind)};
    playback->sheet = layout_sheet(playback->layout);
    return playback;
}

void playback_destroy(struct playback *playback)
{
    layout_destroy(playback->layout);
    free(playback->sheet.values);
    free(playback);
}

int64_t playback_lost_rows(const struct playback *playback)
{
    return playback->lost_rows;
}

/* The sheet has just been filled, from this row of the build on. */
static void find_place(struct playback *playback, int64_t first_row)
{
    if (first_row > playback->next_row) {
        playback->lost_rows += first_row - playback->next_row;
        playback->next_row = first_row;
    }
    playback->next_in_sheet = (size_t)playback->next_row - (size_t)first_row;
}

static void take_tape(struct playback *playback, sqlite3_stmt *row)
{
    const void *bytes = sqlite3_column_blob(row, 2);
    playback->tape_id = sqlite3_column_int64(row, 0);
    playback->tape_first_sample = sqlite3_column_int64(row, 1);
    playback->is_damaged = !tape_unpack(bytes, (size_t)sqlite3_column_bytes(row, 2), playback->kind,
                                        &playback->tape_t_s, &playback->sheet);
    find_place(playback,
               playback->kind == ENTRY_SAMPLE ? playback->tape_first_sample : playback->next_row);
}

static void take_block(struct playback *playback, sqlite3_stmt *row)
{
    struct layout *layout = layout_parse(playback->kind, column_text(row, 3));
    playback->is_damaged = !layout;
    if (!layout)
        return;
    layout_destroy(playback->layout);
    playback->layout = layout;
    playback->sheet.columns = layout_sheet(layout).columns;
    playback->sheet.decimals = layout_sheet(layout).decimals;

    const void *bytes = sqlite3_column_blob(row, 2);
    size_t size = (size_t)sqlite3_column_bytes(row, 2);
    void *unsealed = sqlite3_column_int(row, 4) ? frame_decompress(bytes, &size) : NULL;
    int64_t first_row = sqlite3_column_int64(row, 0);
    playback->is_damaged =
        !block_unpack(unsealed ? unsealed : bytes, size, &playback->sheet) || first_row < 0 ||
        sqlite3_column_int64(row, 1) - first_row != (int64_t)playback->sheet.rows;
    playback->sheet.rows = playback->is_damaged ? 0 : playback->sheet.rows;
    free(unsealed);
    find_place(playback, first_row);
}

#define NEXT_IN(table, is_sealed)                                                               \
    "SELECT * FROM (SELECT first_row, end_row, bytes, (SELECT columns FROM layouts WHERE id = " \
    "layout), " is_sealed " FROM " table                                                        \
    " WHERE build = ?1 AND kind = ?2 AND end_row > ?3 ORDER BY end_row LIMIT 1)"

static const char next_block[] =
    NEXT_IN("blocks", "1") " UNION ALL " NEXT_IN("fresh_blocks", "0") " ORDER BY 2 LIMIT 1";
static const char next_tape[] =
    "SELECT id, first_sample, entries FROM tapes WHERE build = ?1 AND typeof(first_sample) = "
    "'integer' "
    "AND (first_sample, id) > (?2, ?3) ORDER BY first_sample, id LIMIT 1";

static enum read_result read_stretch(struct playback *playback, struct error *err)
{
    bool is_block = playback->is_past_tapes;
    sqlite3_stmt *next =
        database_query(playback->database, is_block ? next_block : next_tape, playback->build, err);
    if (!next)
        return READ_FAILED;
    sqlite3_bind_int64(next, 2, is_block ? playback->kind : playback->tape_first_sample);
    sqlite3_bind_int64(next, 3, is_block ? playback->next_row : playback->tape_id);
    playback->sheet.rows = playback->next_in_sheet = 0;
    int result = sqlite3_step(next);
    if (result == SQLITE_ROW)
        (is_block ? take_block : take_tape)(playback, next);
    else if (result != SQLITE_DONE)
        database_fault(playback->database, err);
    sqlite3_finalize(next);
    if (result != SQLITE_DONE)
        return result == SQLITE_ROW ? READ_ONE : READ_FAILED;
    if (is_block || database_version(playback->database) < FIRST_VERSION_WITH_BLOCKS)
        return READ_END;
    playback->is_past_tapes = true;
    playback->next_row = playback->kind == ENTRY_SAMPLE ? playback->next_row : 0;
    return READ_ONE;
}

static bool check_still_whole(const struct playback *playback, struct error *err)
{
    sqlite3_stmt *statement =
        database_query(playback->database, "SELECT 1 FROM builds WHERE id = ?1 AND " IS_WHOLE,
                       playback->build, err);
    int result = sqlite3_step(statement);
    if (result == SQLITE_DONE)
        error_set(err, false, "the retention deleted build %lld while it was being read",
                  (long long)playback->build);
    else if (result != SQLITE_ROW)
        database_fault(playback->database, err);
    sqlite3_finalize(statement);
    return result == SQLITE_ROW;
}

enum read_result playback_next(struct playback *playback, struct entry *entry, struct error *err)
{
    const struct sheet *sheet = &playback->sheet;
    enum read_result result = READ_ONE;
    while (result == READ_ONE && playback->next_in_sheet >= sheet->rows &&
           playback->next_row < playback->end_row) {
        if (playback->is_damaged) {
            error_set(err, false, "the recording is damaged after %s %lld",
                      playback->kind == ENTRY_SAMPLE ? "sample" : "setpoint",
                      (long long)playback->next_row);
            return READ_FAILED;
        }
        result = read_stretch(playback, err);
    }
    if (result == READ_FAILED)
        return READ_FAILED;
    if (result == READ_END && playback->kind == ENTRY_SAMPLE)
        playback->lost_rows += playback->end_row - playback->next_row;
    if (result == READ_END || playback->next_row >= playback->end_row)
        return check_still_whole(playback, err) ? READ_END : READ_FAILED;
    layout_read_entry(playback->layout,
                      sheet->values + playback->next_in_sheet++ * (size_t)sheet->columns, entry);
    playback->next_row++;
    return READ_ONE;
}
