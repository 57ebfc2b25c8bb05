#include "output/sql/database.h"

#include "base/text.h"
#include "output/sql/open_file_vfs.h"

#define VALUES_PER_INSERT 256

struct database {
	struct open_file_vfs vfs;
	sqlite3 *connection;
	const char *name;
	char *failure;
};

static void check(struct database *database, int status)
{
	if (status == SQLITE_OK || status == SQLITE_DONE || database->failure)
		return;
	int number = database->vfs.last_errno;
	database->failure =
		g_strdup(number ? g_strerror(number) : sqlite3_errmsg(database->connection));
}

struct database *database_create(struct destination to)
{
	struct database *database = g_new0(struct database, 1);
	database->name = to.name;
	open_file_vfs_register(&database->vfs, to.fd);
	check(database,
	      sqlite3_open_v2("output", &database->connection,
			      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
			      database->vfs.name));
	// A failed run leaves no file, so nothing is ever rolled back. What a filter has taken out
	// must not stay behind in free pages.
	database_execute(database, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF;"
				   "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON; BEGIN");
	return database;
}

void database_destroy(struct database *database)
{
	sqlite3_close(database->connection);
	open_file_vfs_unregister(&database->vfs);
	g_free(database->failure);
	g_free(database);
}

void database_execute(struct database *database, const char *format, ...)
{
	if (database->failure)
		return;
	va_list arguments;
	va_start(arguments, format);
	char *sql = sqlite3_vmprintf(format, arguments);
	va_end(arguments);
	if (!sql)
		g_error("failed to allocate a statement");
	check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
	sqlite3_free(sql);
}

struct error *database_error(const struct database *database)
{
	return database->failure
		       ? error_format("cannot write to %s: %s", database->name, database->failure)
		       : NULL;
}

struct error *database_commit(struct database *database)
{
	database_execute(database, "COMMIT");
	return database_error(database);
}

struct value {
	int type;	// SQLITE_INTEGER and so on.
	int size;	// Of a text or blob.
	int64_t number; // Or where that starts in the writer's `bytes`.
};

struct row_writer {
	struct database *database;
	char *into;
	unsigned column_count;
	sqlite3_stmt *full_insert; // Takes `capacity` values. Made at first use.
	struct buffer bytes;
	unsigned count, capacity;
	struct value values[];
};

struct row_writer *row_writer_create(struct database *database, const char *into,
				     unsigned column_count)
{
	unsigned capacity = MAX(VALUES_PER_INSERT / column_count, 1) * column_count;
	struct row_writer *writer = g_malloc(sizeof(*writer) + capacity * sizeof(struct value));
	*writer =
		(struct row_writer){ database, g_strdup(into), column_count, .capacity = capacity };
	return writer;
}

// For as many values as are waiting. NULL on failure.
static sqlite3_stmt *prepare_insert(const struct row_writer *writer)
{
	g_autoptr(GString) sql = g_string_new(NULL);
	// OR FAIL spares it the means to undo half a statement.
	g_string_printf(sql, "INSERT OR FAIL INTO %s VALUES (?", writer->into);
	for (unsigned i = 1; i < writer->count; i++)
		g_string_append(sql, i % writer->column_count ? ",?" : "),(?");
	g_string_append_c(sql, ')');
	sqlite3_stmt *insert;
	check(writer->database,
	      sqlite3_prepare_v2(writer->database->connection, sql->str, -1, &insert, NULL));
	return insert;
}

static int bind(sqlite3_stmt *insert, int place, const struct value *value, const char *bytes)
{
	if (value->type == SQLITE_INTEGER)
		return sqlite3_bind_int64(insert, place, value->number);
	if (value->type == SQLITE_NULL)
		return sqlite3_bind_null(insert, place);
	bytes += value->number;
	return value->type == SQLITE_TEXT
		       ? sqlite3_bind_text(insert, place, bytes, value->size, SQLITE_STATIC)
		       : sqlite3_bind_blob(insert, place, bytes, value->size, SQLITE_STATIC);
}

static void insert_waiting(struct row_writer *writer, sqlite3_stmt **insert)
{
	struct database *database = writer->database;
	if (!*insert && !database->failure)
		*insert = prepare_insert(writer);
	const char *bytes = buffer_as_string(&writer->bytes);
	for (unsigned i = 0; i < writer->count && !database->failure; i++)
		check(database, bind(*insert, (int)i + 1, &writer->values[i], bytes));
	if (!database->failure)
		check(database, sqlite3_step(*insert));
	sqlite3_reset(*insert);
	writer->count = 0;
	writer->bytes.size = 0;
}

void row_writer_finish(struct row_writer *writer)
{
	sqlite3_stmt *last_insert = NULL;
	if (writer->count)
		insert_waiting(writer, &last_insert);
	sqlite3_finalize(last_insert);
	sqlite3_finalize(writer->full_insert);
	buffer_deinit(&writer->bytes);
	g_free(writer->into);
	g_free(writer);
}

static void add(struct row_writer *writer, struct value value)
{
	writer->values[writer->count++] = value;
	if (writer->count == writer->capacity)
		insert_waiting(writer, &writer->full_insert);
}

void row_null(struct row_writer *writer)
{
	add(writer, (struct value){ .type = SQLITE_NULL });
}

void row_integer(struct row_writer *writer, int64_t value)
{
	add(writer, (struct value){ SQLITE_INTEGER, .number = value });
}

void row_integer_if(struct row_writer *writer, bool is_known, int64_t value)
{
	add(writer, (struct value){ is_known ? SQLITE_INTEGER : SQLITE_NULL, .number = value });
}

static void add_bytes(struct row_writer *writer, int type, struct bytes bytes)
{
	size_t start = writer->bytes.size;
	buffer_append(&writer->bytes, bytes.data, bytes.size);
	if (type == SQLITE_TEXT)
		text_make_printable(&writer->bytes, start);
	add(writer, (struct value){ type, (int)(writer->bytes.size - start), (int64_t)start });
}

void row_text(struct row_writer *writer, struct bytes text)
{
	add_bytes(writer, SQLITE_TEXT, text);
}

void row_string(struct row_writer *writer, const char *text)
{
	if (text)
		row_text(writer, (struct bytes){ (const uint8_t *)text, strlen(text) });
	else
		row_null(writer);
}

void row_blob(struct row_writer *writer, struct bytes blob)
{
	add_bytes(writer, SQLITE_BLOB, blob);
}
