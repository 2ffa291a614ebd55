#include "daemon/recording/sealing.h"

#include "base/memory.h"
#include "daemon/recording/compression.h"
#include "daemon/recording/layout.h"

enum { MOST_SEALED_ROWS = 16384 };

/* Fresh blocks that follow on from each other. */
struct run {
    sqlite3 *database;
    sqlite3_int64 build, first_row;
    enum entry_kind kind;
    struct sheet sheet;
};

static bool change(const struct run *run, const char *sql, const void *bytes, size_t size,
                   struct error *err)
{
    sqlite3_stmt *statement = database_query(run->database, sql, run->build, err);
    sqlite3_bind_int(statement, 2, run->kind);
    sqlite3_bind_int64(statement, 3, run->first_row);
    sqlite3_bind_int64(statement, 4, run->first_row + (sqlite3_int64)run->sheet.rows);
    sqlite3_bind_int64(statement, 5, layout_id(layout_of(run->kind)));
    sqlite3_bind_blob64(statement, 6, bytes, size, SQLITE_STATIC);
    bool ok = sqlite3_step(statement) == SQLITE_DONE || database_fault(run->database, err);
    sqlite3_finalize(statement);
    return ok;
}

static bool seal_run(const struct run *run, struct error *err)
{
    size_t size = 0;
    void *block = block_pack(&run->sheet, PACK_TIGHTLY, &size);
    void *frame = frame_compress(block, &size);
    bool ok = size == 0 || (change(run, "INSERT INTO blocks VALUES (?1, ?2, ?3, ?4, ?5, ?6)", frame,
                                   size, err) &&
                            change(run,
                                   "DELETE FROM fresh_blocks WHERE build = ?1 AND kind = ?2 AND "
                                   "end_row > ?3 AND end_row <= ?4",
                                   NULL, 0, err));
    free(frame);
    free(block);
    return ok;
}

/* Gathers the first run that ends after a row. Returns the last row that it looked at. */
static sqlite3_int64 gather_run(struct run *run, sqlite3_int64 after_row)
{
    sqlite3_stmt *fresh =
        database_query(run->database,
                       "SELECT first_row, end_row, bytes FROM fresh_blocks WHERE build = ?1 AND "
                       "kind = ?2 AND end_row > ?3 AND layout = ?4 ORDER BY end_row",
                       run->build, &(struct error){0});
    sqlite3_bind_int(fresh, 2, run->kind);
    sqlite3_bind_int64(fresh, 3, after_row);
    sqlite3_bind_int64(fresh, 4, layout_id(layout_of(run->kind)));
    run->sheet.rows = 0;
    for (bool is_sound = true;
         is_sound && run->sheet.rows < MOST_SEALED_ROWS && sqlite3_step(fresh) == SQLITE_ROW;) {
        size_t rows = run->sheet.rows;
        if (rows == 0)
            run->first_row = sqlite3_column_int64(fresh, 0);
        else if (sqlite3_column_int64(fresh, 0) != after_row)
            break;
        after_row = sqlite3_column_int64(fresh, 1);
        const void *bytes = sqlite3_column_blob(fresh, 2);
        is_sound = block_unpack(bytes, (size_t)sqlite3_column_bytes(fresh, 2), &run->sheet) &&
                   run->first_row + (sqlite3_int64)run->sheet.rows == after_row;
        run->sheet.rows = is_sound ? run->sheet.rows : rows;
    }
    sqlite3_finalize(fresh);
    return after_row;
}

bool seal_blocks(sqlite3 *database, sqlite3_int64 build, struct error *err)
{
    bool ok = true;
    for (int kind = 0; ok && kind < ENTRY_KINDS; kind++) {
        struct run run = {database, build, 0, kind, layout_sheet(layout_of(kind))};
        for (sqlite3_int64 done = 0, reached = 0; ok && (reached = gather_run(&run, done)) > done;
             done = reached)
            ok = run.sheet.rows == 0 || seal_run(&run, err);
        free(run.sheet.values);
    }
    return ok;
}
