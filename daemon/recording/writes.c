#include "daemon/recording/writes.h"

#include "base/memory.h"
#include "daemon/recording/compression.h"
#include "daemon/recording/layout.h"
#include "daemon/recording/sealing.h"

/* ?1 is the build, ?2 the time, ?3 the bytes, ?4 to ?8 the numbers, and ?9 to ?12 the texts. */
enum { FIRST_NUMBER = 4, FIRST_TEXT = FIRST_NUMBER + RECORD_NUMBERS };

static const char *const sql[RECORD_KINDS][STATEMENTS_PER_RECORD] = {
    [RECORD_MODEL] = {"INSERT OR IGNORE INTO models VALUES (?9, ?3)"},
    [RECORD_BUILD] =
        {"INSERT OR IGNORE INTO builds (id, machine, name, model, job, started, updated) "
         "VALUES (?1, ?9, ?10, ?11, ?12, ?2, ?2)",
         "REPLACE INTO toolpaths SELECT ?1, toolpath FROM machines WHERE name = ?9 AND toolpath "
         "NOT NULL",
         "UPDATE events SET build = ?1 WHERE build IS NULL AND machine = ?9"},
    [RECORD_SAMPLES] = {"INSERT INTO fresh_blocks VALUES (?1, 0, ?4, ?5, ?6, ?3)",
                        "UPDATE builds SET updated = ?2, samples = ?5, last_t_s = ?8, "
                        "first_t_s = coalesce(first_t_s, ?7) WHERE id = ?1"},
    [RECORD_SETPOINTS] = {"INSERT INTO fresh_blocks VALUES (?1, 1, ?4, ?5, ?6, ?3)"},
    [RECORD_EVENT] = {"INSERT INTO events (build, time, machine, kind, body) "
                      "VALUES (nullif(?1, 0), ?2, ?9, ?10, ?11)"},
    [RECORD_CHECKPOINT] = {"REPLACE INTO checkpoints VALUES (?1, ?4, ?3)"},
    [RECORD_FINISH] = {"UPDATE builds SET finished = 1 WHERE id = ?1",
                       "DELETE FROM checkpoints WHERE build = ?1",
                       "DELETE FROM toolpaths WHERE build = ?1"},
    [RECORD_MACHINE] = {"INSERT INTO machines (name, armed, settings) VALUES (?9, ?4, ?10) "
                        "ON CONFLICT DO UPDATE SET armed = ?4, settings = ?10"},
    [RECORD_LOAD] = {"INSERT INTO machines (name, job, toolpath) VALUES (?9, ?10, ?3) "
                     "ON CONFLICT DO UPDATE SET job = ?10, toolpath = ?3"},
};

static bool store_layout(sqlite3 *database, const struct layout *layout, struct error *err)
{
    sqlite3_stmt *statement = database_query(
        database, "INSERT OR IGNORE INTO layouts VALUES (?1, ?2)", layout_id(layout), err);
    sqlite3_bind_text(statement, 2, layout_text(layout), -1, SQLITE_STATIC);
    bool ok = sqlite3_step(statement) == SQLITE_DONE || database_fault(database, err);
    sqlite3_finalize(statement);
    return ok;
}

bool writer_open(struct writer *writer, const char *folder, struct error *err)
{
    *writer = (struct writer){database_open(folder, DATABASE_TO_WRITE, err)};
    bool ok = writer->database != NULL;
    for (int kind = 0; ok && kind < ENTRY_KINDS; kind++)
        ok = store_layout(writer->database, layout_of(kind), err);
    for (int kind = 0; ok && kind < RECORD_KINDS; kind++)
        for (int i = 0; ok && i < STATEMENTS_PER_RECORD && sql[kind][i]; i++)
            ok = (writer->statements[kind][i] =
                      database_query(writer->database, sql[kind][i], 0, err));
    if (ok)
        writer->half_deleted_build =
            database_number(writer->database, "SELECT id FROM builds WHERE NOT " IS_WHOLE);
    else
        writer_close(writer);
    return ok;
}

void writer_close(struct writer *writer)
{
    for (int kind = 0; kind < RECORD_KINDS; kind++)
        for (int i = 0; i < STATEMENTS_PER_RECORD; i++)
            sqlite3_finalize(writer->statements[kind][i]);
    sqlite3_close(writer->database);
    *writer = (struct writer){0};
}

bool writer_run(struct writer *writer, const char *statements, struct error *err)
{
    return sqlite3_exec(writer->database, statements, NULL, NULL, NULL) == SQLITE_OK ||
           database_fault(writer->database, err);
}

/* SQLite passes over a value for which a statement has no place. */
static bool run_with(sqlite3_stmt *statement, const struct record *record, double unix_time,
                     struct error *err)
{
    sqlite3_bind_int64(statement, 1, record->build);
    sqlite3_bind_double(statement, 2, unix_time);
    sqlite3_bind_blob64(statement, 3, record->bytes, record->size, SQLITE_STATIC);
    for (int i = 0; i < RECORD_NUMBERS; i++)
        sqlite3_bind_double(statement, FIRST_NUMBER + i, record->numbers[i]);
    for (int i = 0; i < RECORD_TEXTS; i++)
        sqlite3_bind_text(statement, FIRST_TEXT + i, record->texts[i], -1, SQLITE_STATIC);
    bool ok =
        sqlite3_step(statement) == SQLITE_DONE || database_fault(sqlite3_db_handle(statement), err);
    sqlite3_reset(statement);
    return ok;
}

bool writer_store(struct writer *writer, const struct record *original, double unix_time,
                  struct error *err)
{
    struct record record = *original;
    void *packed = NULL;
    if (record.kind == RECORD_CHECKPOINT)
        record.bytes = packed = frame_compress(record.bytes, &record.size);
    sqlite3_stmt **statements = writer->statements[record.kind];
    bool seals = record.kind == RECORD_SEAL || record.kind == RECORD_FINISH;
    bool ok = !seals || seal_blocks(writer->database, record.build, err);
    for (int i = 0; ok && i < STATEMENTS_PER_RECORD && statements[i]; i++)
        ok = run_with(statements[i], &record, unix_time, err);
    free(packed);
    return ok;
}

bool writer_check_file(const struct writer *writer, struct error *err)
{
    int has_moved = 0;
    sqlite3_file_control(writer->database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return !has_moved ||
           fail(err, "%s was moved or deleted while in use; put it back, or restart the daemon",
                sqlite3_db_filename(writer->database, "main"));
}

uint64_t writer_bytes(const struct writer *writer)
{
    return (uint64_t)database_number(writer->database,
                                     "SELECT (page_count - freelist_count) * page_size FROM "
                                     "pragma_page_count, pragma_freelist_count, pragma_page_size");
}
