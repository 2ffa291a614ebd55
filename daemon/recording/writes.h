/* The statements that change the database. */
#pragma once

#include "daemon/recording/database.h"
#include "daemon/recording/record.h"

enum { STATEMENTS_PER_RECORD = 3 };

struct writer {
    sqlite3 *database;
    long long half_deleted_build; /* or 0 */
    sqlite3_stmt *statements[RECORD_KINDS][STATEMENTS_PER_RECORD];
};

bool writer_open(struct writer *writer, const char *folder, struct error *err);
void writer_close(struct writer *writer);

bool writer_run(struct writer *writer, const char *sql, struct error *err);
bool writer_store(struct writer *writer, const struct record *record, double unix_time,
                  struct error *err);

/* Whether the file is still where it was opened. SQLite would go on writing to a deleted one. */
bool writer_check_file(const struct writer *writer, struct error *err);

uint64_t writer_bytes(const struct writer *writer);
