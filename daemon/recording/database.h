/* The SQLite file in the state directory, and its schema. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

/* What daemon/recording/reads.h hides. */
struct recordings {
    sqlite3 *database;
};

enum { FIRST_VERSION_WITH_BLOCKS = 2 };

/* A build that the retention has begun to delete has a `finished` of 2. */
#define IS_WHOLE "finished < 2"

enum database_use {
    DATABASE_TO_READ,
    DATABASE_TO_WRITE, /* it is made if it is not there, and migrated if it is old */
};

bool database_exists(const char *folder);

/* NULL on failure. */
sqlite3 *database_open(const char *folder, enum database_use use, struct error *err);

sqlite3_int64 database_version(sqlite3 *database);

/* Always false. */
bool database_fault(sqlite3 *database, struct error *err);

/* A statement with one number bound, if it has a place for one. NULL on failure. */
sqlite3_stmt *database_query(sqlite3 *database, const char *sql, sqlite3_int64 number,
                             struct error *err);

/* The first column of the first row, or 0. */
sqlite3_int64 database_number(sqlite3 *database, const char *sql);

/* Empty for NULL. */
const char *column_text(sqlite3_stmt *statement, int column);
