// A new SQLite database, filled in one transaction. Failure sticks, and later calls do nothing, so
// that writers look at it only now and then.
// Threads: one at a time.
#pragma once

#include "base/cursor.h"
#include "output/destination.h"

struct database;

// `to` is an empty file, open for reading and writing.
struct database *database_create(struct destination to);
void database_destroy(struct database *database);
DEFINE_SCOPED(struct database, database_destroy)

// The format is that of sqlite3_mprintf(): "%w" quotes a name.
void database_execute(struct database *database, const char *format, ...);
// The first failure so far, or NULL.
struct error *database_error(const struct database *database);
struct error *database_commit(struct database *database);

// Inserts rows, value by value. It hands SQLite many at a time, which takes half as long.
struct row_writer;

// `into` is SQL: a table, perhaps with a list of its columns.
struct row_writer *row_writer_create(struct database *database, const char *into,
				     unsigned column_count);
// Inserts the rows that still wait, and frees the writer.
void row_writer_finish(struct row_writer *writer);
DEFINE_SCOPED(struct row_writer, row_writer_finish)

void row_null(struct row_writer *writer);
void row_integer(struct row_writer *writer, int64_t value);
void row_integer_if(struct row_writer *writer, bool is_known, int64_t value);
// Users' text is stored as every view shows it, and so is valid UTF-8. It must hold no NUL.
void row_text(struct row_writer *writer, struct bytes text);
// The same, or a null for NULL.
void row_string(struct row_writer *writer, const char *text);
void row_blob(struct row_writer *writer, struct bytes blob);
