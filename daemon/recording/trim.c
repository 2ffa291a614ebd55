#include "daemon/recording/trim.h"

#include <math.h>

#include "base/log.h"
#include "base/memory.h"

enum { ROWS_PER_STEP = 64 };

/* 0 if none is. */
static long long due_build(const struct writer *writer, struct retention retention,
                           double unix_time)
{
    if (isnan(retention.days) && isnan(retention.megabytes))
        return 0;
    sqlite3_stmt *oldest =
        database_query(writer->database,
                       "SELECT id, updated FROM builds WHERE finished ORDER BY updated, id LIMIT 1",
                       0, &(struct error){0});
    bool is_due = sqlite3_step(oldest) == SQLITE_ROW &&
                  (unix_time - sqlite3_column_double(oldest, 1) > retention.days * 86400 ||
                   (double)writer_bytes(writer) > retention.megabytes * 1e6);
    long long id = is_due ? sqlite3_column_int64(oldest, 0) : 0;
    sqlite3_finalize(oldest);
    return id;
}

static bool run_and_free(struct writer *writer, char *statements, struct error *err)
{
    bool ok = writer_run(writer, statements, err);
    free(statements);
    return ok;
}

enum trim_result trim_oldest(struct writer *writer, struct retention retention, double unix_time,
                             struct error *err)
{
    long long id = writer->half_deleted_build ? writer->half_deleted_build
                                              : due_build(writer, retention, unix_time);
    if (!id)
        return TRIM_NEEDLESS;
    static const char *const tables[] = {"tapes", "fresh_blocks", "blocks"};
    bool ok = run_and_free(
        writer, allocate_text("BEGIN; UPDATE builds SET finished = 2 WHERE id = %lld", id), err);
    bool is_last = ok;
    for (int i = 0; is_last && i < COUNT_OF(tables); i++) {
        ok = run_and_free(
            writer,
            allocate_text(
                "DELETE FROM %s WHERE rowid IN (SELECT rowid FROM %s WHERE build = %lld LIMIT %d)",
                tables[i], tables[i], id, ROWS_PER_STEP),
            err);
        is_last = ok && sqlite3_changes(writer->database) < ROWS_PER_STEP;
    }
    if (is_last)
        ok = run_and_free(
            writer,
            allocate_text("DELETE FROM events WHERE build = %lld OR (build IS NULL AND time < "
                          "(SELECT started FROM builds WHERE id = %lld));"
                          "DELETE FROM builds WHERE id = %lld",
                          id, id, id),
            err);
    if (!ok || !writer_run(writer, "PRAGMA incremental_vacuum(64); COMMIT", err)) {
        /* An emptied log is written from its start again, in room that it has already. */
        writer_run(writer, "ROLLBACK", &(struct error){0});
        writer_run(writer, "PRAGMA wal_checkpoint", &(struct error){0});
        error_prefix(err, "the retention cannot delete build %lld", id);
        return TRIM_FAILED;
    }
    writer->half_deleted_build = is_last ? 0 : id;
    if (is_last) {
        writer_run(writer, "PRAGMA incremental_vacuum", &(struct error){0});
        log_line(LOG_INFO, "deleted build %lld, as the retention asks", id);
    }
    return TRIM_PROGRESSED;
}
