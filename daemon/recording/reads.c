#include "daemon/recording/reads.h"

#include <string.h>

#include "base/memory.h"
#include "daemon/recording/compression.h"
#include "daemon/recording/database.h"

#define BUILD_COLUMNS                                                                      \
    "id, machine, name AS build, strftime('%Y-%m-%dT%H:%M:%SZ', started, 'unixepoch') AS " \
    "started, "                                                                            \
    "iif(finished, 'finished', 'open') AS state, samples, first_t_s, last_t_s, model, "    \
    "(SELECT count(*) FROM events WHERE events.build = builds.id AND kind = 'alert' AND "  \
    "body ->> 'state' = 'raised') AS alerts"

char *default_state_folder(void)
{
    const char *systemd = getenv("STATE_DIRECTORY");
    const char *xdg = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (systemd && *systemd)
        return allocate_text("%.*s", (int)strcspn(systemd, ":"), systemd);
    if (xdg && *xdg == '/')
        return allocate_text("%s/meltwin", xdg);
    return allocate_text("%s/.local/state/meltwin", home ? home : ".");
}

bool recordings_exist(const char *folder)
{
    return database_exists(folder);
}

struct recordings *recordings_open(const char *folder, struct error *err)
{
    struct recordings recordings = {database_open(folder, DATABASE_TO_READ, err)};
    return recordings.database ? allocate_copy(&recordings, sizeof recordings) : NULL;
}

void recordings_close(struct recordings *recordings)
{
    if (recordings)
        sqlite3_close(recordings->database);
    free(recordings);
}

static json_t *json_from_column(sqlite3_stmt *statement, int column)
{
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(statement, column));
    if (type == SQLITE_FLOAT)
        return json_real(sqlite3_column_double(statement, column));
    if (strcmp(sqlite3_column_name(statement, column), "body") == 0)
        return json_loads(column_text(statement, column), 0, NULL);
    return type == SQLITE_TEXT ? json_string_nocheck(column_text(statement, column)) : json_null();
}

/* Finalises the statement, which may be NULL after a failure. */
static json_t *json_from_rows(sqlite3_stmt *statement, struct error *err)
{
    if (!statement)
        return NULL;
    json_t *rows = json_array();
    int result = SQLITE_ROW;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int column = 0; column < sqlite3_column_count(statement); column++)
            json_object_set_new(row, sqlite3_column_name(statement, column),
                                json_from_column(statement, column));
        json_array_append_new(rows, row);
    }
    if (result != SQLITE_DONE) {
        database_fault(sqlite3_db_handle(statement), err);
        json_decref(rows);
        rows = NULL;
    }
    sqlite3_finalize(statement);
    return rows;
}

json_t *recorded_builds(struct recordings *recordings, const char *machine, struct error *err)
{
    sqlite3_stmt *statement = database_query(recordings->database,
                                             "SELECT " BUILD_COLUMNS " FROM builds WHERE " IS_WHOLE
                                             " AND coalesce(machine = ?1, 1) ORDER BY id",
                                             0, err);
    if (statement)
        sqlite3_bind_text(statement, 1, machine, -1, SQLITE_STATIC);
    return json_from_rows(statement, err);
}

json_t *recorded_build(struct recordings *recordings, const char *wanted, const char *machine,
                       struct error *err)
{
    sqlite3_stmt *statement =
        database_query(recordings->database,
                       "SELECT " BUILD_COLUMNS ", job FROM builds WHERE " IS_WHOLE
                       " AND coalesce(machine = ?2, 1) AND "
                       "(CAST(id AS TEXT) = ?1 OR name = ?1 OR ?1 = 'last') "
                       "ORDER BY CAST(id AS TEXT) = ?1 DESC, id DESC LIMIT 2",
                       0, err);
    if (!statement)
        return NULL;
    sqlite3_bind_text(statement, 1, wanted, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, machine, -1, SQLITE_STATIC);
    json_t *rows = json_from_rows(statement, err);
    json_t *build = json_incref(json_array_get(rows, 0));
    const char *name = json_string_value(json_object_get(build, "build"));
    bool is_by_name = name && strcmp(name, wanted) == 0 &&
                      strtoll(wanted, NULL, 10) != json_integer_value(json_object_get(build, "id"));
    if (rows && !build)
        error_set(err, true, "there is no recorded build \"%s\"; `meltwin builds` lists them",
                  wanted);
    if (is_by_name && json_array_size(rows) > 1) {
        error_set(err, true, "several builds are called \"%s\"; give the id from `meltwin builds`",
                  wanted);
        json_decref(build);
        build = NULL;
    }
    json_decref(rows);
    return build;
}

json_t *recorded_events(struct recordings *recordings, int64_t build, struct error *err)
{
    return json_from_rows(
        database_query(recordings->database,
                       "SELECT time, kind, body FROM events WHERE build = ?1 ORDER BY id", build,
                       err),
        err);
}

json_t *recorded_machines(struct recordings *recordings, struct error *err)
{
    return json_from_rows(
        database_query(recordings->database,
                       "SELECT name, armed, settings, job FROM machines WHERE armed OR settings != "
                       "'{}' OR coalesce(job, toolpath) NOT NULL",
                       0, err),
        err);
}

json_t *recorded_open_builds(struct recordings *recordings, struct error *err)
{
    return json_from_rows(database_query(recordings->database,
                                         "SELECT id, machine, name, model, job, updated, samples "
                                         "FROM builds WHERE NOT finished ORDER BY id DESC",
                                         0, err),
                          err);
}

int64_t recorded_setpoint_count(struct recordings *recordings, int64_t build)
{
    sqlite3_stmt *statement = database_query(
        recordings->database,
        "SELECT max(end_row) FROM (SELECT end_row FROM blocks WHERE build = ?1 AND kind = 1 UNION "
        "ALL SELECT end_row FROM fresh_blocks WHERE build = ?1 AND kind = 1)",
        build, &(struct error){0});
    int64_t count = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return count;
}

static void *recorded_bytes(struct recordings *recordings, const char *sql, const char *key,
                            size_t *size)
{
    struct error unused;
    sqlite3_stmt *statement = database_query(recordings->database, sql, 0, &unused);
    void *bytes = NULL;
    *size = 0;
    if (statement && sqlite3_bind_text(statement, 1, key, -1, SQLITE_STATIC) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW && sqlite3_column_blob(statement, 0)) {
        *size = (size_t)sqlite3_column_bytes(statement, 0);
        bytes = allocate_copy(sqlite3_column_blob(statement, 0), *size);
    }
    sqlite3_finalize(statement);
    return bytes;
}

void *recorded_model(struct recordings *recordings, const char *identity, size_t *size)
{
    return recorded_bytes(recordings, "SELECT file FROM models WHERE identity = ?1", identity,
                          size);
}

void *recorded_loaded_path(struct recordings *recordings, const char *machine, size_t *size)
{
    return recorded_bytes(recordings, "SELECT toolpath FROM machines WHERE name = ?1", machine,
                          size);
}

void *recorded_build_path(struct recordings *recordings, const char *machine, size_t *size)
{
    return recorded_bytes(recordings,
                          "SELECT toolpath FROM toolpaths JOIN builds ON id = build WHERE machine "
                          "= ?1 ORDER BY id DESC",
                          machine, size);
}

void *recorded_checkpoint(struct recordings *recordings, int64_t build, int64_t *samples,
                          size_t *size)
{
    struct error unused;
    sqlite3_stmt *statement =
        database_query(recordings->database,
                       "SELECT samples, state FROM checkpoints WHERE build = ?1", build, &unused);
    void *bytes = NULL;
    if (sqlite3_step(statement) == SQLITE_ROW) {
        const void *packed = sqlite3_column_blob(statement, 1);
        *size = (size_t)sqlite3_column_bytes(statement, 1);
        *samples = sqlite3_column_int64(statement, 0);
        bytes = frame_decompress(packed, size);
    }
    sqlite3_finalize(statement);
    return bytes;
}
