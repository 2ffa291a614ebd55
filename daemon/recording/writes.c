#include "daemon/recording/writes.h"

#include <zstd.h>

#include "base/memory.h"

/* ?1 is the build, ?2 the time, ?3 the bytes, ?4 to ?7 the numbers, and ?8 to ?11 the texts. */
enum { FIRST_NUMBER = 4, FIRST_TEXT = FIRST_NUMBER + RECORD_FIELDS };

static const char *const sql[RECORD_KINDS][STATEMENTS_PER_RECORD] = {
    [RECORD_MODEL] = {"INSERT OR IGNORE INTO models VALUES (?8, ?3)"},
    [RECORD_BUILD] =
        {"INSERT OR IGNORE INTO builds (id, machine, name, model, job, started, updated) "
         "VALUES (?1, ?8, ?9, ?10, ?11, ?2, ?2)",
         "REPLACE INTO toolpaths SELECT ?1, toolpath FROM machines WHERE name = ?8 AND toolpath "
         "NOT NULL",
         "UPDATE events SET build = ?1 WHERE build IS NULL AND machine = ?8"},
    [RECORD_TAPE] = {"INSERT INTO tapes (build, first_sample, entries) VALUES (?1, ?4, ?3)",
                     "UPDATE builds SET updated = ?2, samples = ?5, last_t_s = ?7, "
                     "first_t_s = coalesce(first_t_s, ?6) WHERE id = ?1"},
    [RECORD_EVENT] = {"INSERT INTO events (build, time, machine, kind, body) "
                      "VALUES (nullif(?1, 0), ?2, ?8, ?9, ?10)"},
    [RECORD_CHECKPOINT] = {"REPLACE INTO checkpoints VALUES (?1, ?4, ?3)"},
    [RECORD_FINISH] = {"UPDATE builds SET finished = 1 WHERE id = ?1",
                       "DELETE FROM checkpoints WHERE build = ?1",
                       "DELETE FROM toolpaths WHERE build = ?1"},
    [RECORD_MACHINE] = {"INSERT INTO machines (name, armed, settings) VALUES (?8, ?4, ?9) "
                        "ON CONFLICT DO UPDATE SET armed = ?4, settings = ?9"},
    [RECORD_LOAD] = {"INSERT INTO machines (name, job, toolpath) VALUES (?8, ?9, ?3) "
                     "ON CONFLICT DO UPDATE SET job = ?9, toolpath = ?3"},
};

bool writer_open(struct writer *writer, const char *folder, struct error *err)
{
    *writer = (struct writer){database_open(folder, DATABASE_TO_WRITE, err)};
    bool ok = writer->database != NULL;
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
    for (int i = 0; i < RECORD_FIELDS; i++) {
        sqlite3_bind_double(statement, FIRST_NUMBER + i, record->numbers[i]);
        sqlite3_bind_text(statement, FIRST_TEXT + i, record->texts[i], -1, SQLITE_STATIC);
    }
    bool ok =
        sqlite3_step(statement) == SQLITE_DONE || database_fault(sqlite3_db_handle(statement), err);
    sqlite3_reset(statement);
    return ok;
}

static void *compressed(const void *bytes, size_t *size)
{
    size_t room = ZSTD_compressBound(*size);
    void *packed = allocate_aligned(room);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    *size = ZSTD_compress2(context, packed, room, bytes, *size);
    *size = ZSTD_isError(*size) ? 0 : *size;
    ZSTD_freeCCtx(context);
    return packed;
}

bool writer_store(struct writer *writer, const struct record *original, double unix_time,
                  struct error *err)
{
    struct record record = *original;
    void *packed = NULL;
    if (record.kind == RECORD_CHECKPOINT)
        record.bytes = packed = compressed(record.bytes, &record.size);
    sqlite3_stmt **statements = writer->statements[record.kind];
    bool ok = true;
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
