#include "daemon/recording/database.h"

#include <string.h>
#include <unistd.h>

#include "proto/base/memory.h"

#define SCHEMA_VERSION "1"

static const char schema[] =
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
    "PRAGMA user_version = " SCHEMA_VERSION ";"
    "COMMIT;";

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

static bool prepare_schema(sqlite3 *database, enum database_use use, struct error *err)
{
    sqlite3_busy_timeout(database, 2000);
    if (use == DATABASE_TO_READ_ALONE)
        sqlite3_exec(database, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    /* In WAL mode this survives any crash of the process; a power cut may cost the last moments. */
    if (sqlite3_exec(database,
                     "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16000000;"
                     "PRAGMA secure_delete = FAST; SELECT count(*) FROM sqlite_schema",
                     NULL, NULL, NULL) != SQLITE_OK)
        return database_fault(database, err);
    sqlite3_int64 version = database_number(database, "PRAGMA user_version");
    if (version == 0 && use == DATABASE_TO_WRITE)
        return sqlite3_exec(database, schema, NULL, NULL, NULL) == SQLITE_OK ||
               database_fault(database, err);
    return version == strtol(SCHEMA_VERSION, NULL, 10) ||
           refuse(err, "%s has schema version %lld, and this release reads " SCHEMA_VERSION,
                  sqlite3_db_filename(database, "main"), version);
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

sqlite3 *database_open(const char *folder, enum database_use use, struct error *err)
{
    static const int flags[] = {
        [DATABASE_TO_READ] = SQLITE_OPEN_READONLY,
        [DATABASE_TO_WRITE] = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
        [DATABASE_TO_READ_ALONE] = SQLITE_OPEN_READWRITE,
    };
    char *path = path_in(folder);
    sqlite3 *database = NULL;
    bool ok =
        (use == DATABASE_TO_WRITE || access(path, R_OK) == 0 ||
         refuse(err, "cannot read %s; give the daemon's folder as --state-dir", path)) &&
        (sqlite3_open_v2(path, &database, flags[use] | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
         fail(err, "%s: %s", path, sqlite3_errmsg(database))) &&
        prepare_schema(database, use, err);
    free(path);
    if (ok)
        return database;
    sqlite3_close(database);
    return NULL;
}
