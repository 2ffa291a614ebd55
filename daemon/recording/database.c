#include "daemon/recording/database.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"

#define BLOCK_TABLE(name)                                                              \
    "CREATE TABLE " name " (build INTEGER NOT NULL, kind INTEGER NOT NULL,"            \
    "  first_row INTEGER NOT NULL, end_row INTEGER NOT NULL, layout INTEGER NOT NULL," \
    "  bytes BLOB NOT NULL);"                                                          \
    "CREATE INDEX " name "_of_build ON " name " (build, kind, end_row);"

/* Each takes the schema from one version to the next, in one transaction. None rewrites what was
 * recorded, and none that has been released may change. */
static const char *const migrations[] = {
    "PRAGMA auto_vacuum = INCREMENTAL;"
    "PRAGMA journal_mode = WAL;"
    "BEGIN;"
    "CREATE TABLE models (identity TEXT PRIMARY KEY, file BLOB NOT NULL);"
    "CREATE TABLE machines (name TEXT PRIMARY KEY, armed INTEGER NOT NULL DEFAULT 0,"
    "  settings TEXT, job TEXT, toolpath BLOB);"
    "CREATE TABLE builds (id INTEGER PRIMARY KEY AUTOINCREMENT, machine TEXT NOT NULL, name TEXT "
    "NOT NULL,"
    "  model TEXT NOT NULL, job TEXT NOT NULL, started REAL NOT NULL, updated REAL NOT NULL,"
    "  finished INTEGER NOT NULL DEFAULT 0, samples INTEGER NOT NULL DEFAULT 0,"
    "  first_t_s REAL, last_t_s REAL);"
    "CREATE TABLE tapes (id INTEGER PRIMARY KEY, build INTEGER NOT NULL, first_sample INTEGER NOT "
    "NULL,"
    "  entries BLOB NOT NULL);"
    "CREATE INDEX tapes_of_build ON tapes (build, first_sample);"
    "CREATE TABLE events (id INTEGER PRIMARY KEY, build INTEGER, machine TEXT NOT NULL, time REAL "
    "NOT NULL,"
    "  kind TEXT NOT NULL, body TEXT NOT NULL);"
    "CREATE INDEX events_of_build ON events (build);"
    "CREATE TABLE checkpoints (build INTEGER PRIMARY KEY, samples INTEGER NOT NULL, state BLOB NOT "
    "NULL);"
    "CREATE TABLE toolpaths (build INTEGER PRIMARY KEY, toolpath BLOB NOT NULL);"
    "PRAGMA user_version = 1;"
    "COMMIT;",

    "BEGIN;"
    "CREATE TABLE layouts (id INTEGER PRIMARY KEY, columns TEXT NOT NULL);" BLOCK_TABLE("blocks")
        BLOCK_TABLE(
            "fresh_blocks") "CREATE INDEX finished_builds ON builds (updated) WHERE finished;"
                            "PRAGMA user_version = 2;"
                            "COMMIT;",
};

bool database_fault(sqlite3 *database, struct error *err)
{
    return fail(err, "%s: %s", sqlite3_db_filename(database, "main"), sqlite3_errmsg(database));
}

sqlite3_stmt *database_query(sqlite3 *database, const char *sql, sqlite3_int64 number,
                             struct error *err)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        database_fault(database, err);
    else if (sqlite3_bind_parameter_count(statement) > 0)
        sqlite3_bind_int64(statement, 1, number);
    return statement;
}

sqlite3_int64 database_number(sqlite3 *database, const char *sql)
{
    struct error unused;
    sqlite3_stmt *statement = database_query(database, sql, 0, &unused);
    sqlite3_int64 number =
        sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return number;
}

const char *column_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

sqlite3_int64 database_version(sqlite3 *database)
{
    return database_number(database, "PRAGMA user_version");
}

static bool prepare_schema(sqlite3 *database, bool may_write, struct error *err)
{
    sqlite3_busy_timeout(database, 2000);
    /* Each commit is synced, which bounds what a power cut can cost. */
    if (sqlite3_exec(database,
                     "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16000000;"
                     "PRAGMA secure_delete = FAST; SELECT count(*) FROM sqlite_schema",
                     NULL, NULL, NULL) != SQLITE_OK)
        return database_fault(database, err);
    sqlite3_int64 version = database_version(database);
    if (version < (may_write ? 0 : 1) || version > COUNT_OF(migrations))
        return refuse(err, "%s has schema version %lld, and this release reads 1 to %d",
                      sqlite3_db_filename(database, "main"), version, COUNT_OF(migrations));
    for (; may_write && version < COUNT_OF(migrations); version++)
        if (sqlite3_exec(database, migrations[version], NULL, NULL, NULL) != SQLITE_OK)
            return database_fault(database, err);
    return true;
}

static char *path_in(const char *folder)
{
    return allocate_text("%s/meltwin.db", folder);
}

bool database_exists(const char *folder)
{
    char *path = path_in(folder);
    bool exists = access(path, F_OK) == 0;
    free(path);
    return exists;
}

static sqlite3 *open_file(const char *name, int flags, bool is_alone, struct error *err)
{
    sqlite3 *database = NULL;
    bool ok = sqlite3_open_v2(name, &database, flags | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
              fail(err, "%s: %s", name, sqlite3_errmsg(database));
    if (ok && is_alone)
        sqlite3_exec(database, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    if (ok && prepare_schema(database, flags & SQLITE_OPEN_CREATE, err))
        return database;
    sqlite3_close(database);
    return NULL;
}

/* Readers share an index in a file, which a full disk or a read-only folder does not let the first
 * one make. No writer can be at work without that file, so the reader may then do without locks. */
static sqlite3 *open_alone(const char *path)
{
    char *log = allocate_text("%s-wal", path);
    sqlite3_str *address = sqlite3_str_new(NULL);
    sqlite3_str_appendall(address, "file:");
    for (const char *c = path; *c; c++)
        sqlite3_str_appendf(address, "%%%02x", (unsigned char)*c);
    sqlite3_str_appendall(address, access(log, F_OK) == 0 ? "?vfs=unix-none" : "?immutable=1");
    char *name = sqlite3_str_finish(address);
    sqlite3 *database =
        open_file(name, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, true, &(struct error){0});
    sqlite3_free(name);
    free(log);
    return database;
}

sqlite3 *database_open(const char *folder, enum database_use use, struct error *err)
{
    char *path = path_in(folder);
    sqlite3 *database = NULL;
    if (use == DATABASE_TO_WRITE)
        database = open_file(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, false, err);
    else if (access(path, R_OK) != 0)
        error_set(err, true, "cannot read %s; give the daemon's folder as --state-dir", path);
    else if (!(database = open_file(path, SQLITE_OPEN_READONLY, false, err)))
        database = open_alone(path);
    free(path);
    return database;
}
