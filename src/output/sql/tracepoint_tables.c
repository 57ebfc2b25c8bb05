#include "output/sql/tracepoint_tables.h"

#include <sqlite3.h>

#include "base/digits.h"
#include "base/text.h"

#define KEY_COLUMN "sample_id"

// In names, SQLite ignores the case of ASCII letters, and so do we.
struct tracepoint_tables {
	struct database *database;
	GTree *columns_by_table; // A set of names for each.
};

static GHashTable *name_set_create(void)
{
	GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_hash_table_add(names, g_strdup(KEY_COLUMN));
	return names;
}

// False if it is there already.
static bool name_set_add(GHashTable *names, const char *name)
{
	return g_hash_table_add(names, g_ascii_strdown(name, -1));
}

static int compare_names(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return g_ascii_strcasecmp(a, b);
}

struct tracepoint_tables *tracepoint_tables_create(struct database *database)
{
	struct tracepoint_tables *tables = g_new(struct tracepoint_tables, 1);
	*tables = (struct tracepoint_tables){ database,
					      g_tree_new_full(compare_names, NULL, g_free,
							      (GDestroyNotify)g_hash_table_unref) };
	return tables;
}

void tracepoint_tables_destroy(struct tracepoint_tables *tables)
{
	g_tree_unref(tables->columns_by_table);
	g_free(tables);
}

// The colon keeps it apart from our own tables.
static char *table_name(const struct trace_format *format)
{
	bool is_reserved = g_ascii_strncasecmp(format->system, "sqlite_", strlen("sqlite_")) == 0;
	g_autofree char *name =
		g_strconcat(is_reserved ? "_" : "", format->system, ":", format->name, NULL);
	return text_printable(name);
}

static const char *column_type(const struct trace_field *field)
{
	if (field->kind == TRACE_INTEGER)
		return "INTEGER";
	return field->kind == TRACE_ARRAY && field->integer_size == 1 ? "BLOB" : "TEXT";
}

// For g_free(). A name that is `taken` gets a number.
static char *column_name(const struct trace_field *field, GHashTable *taken)
{
	char *name = g_strdup(field->name);
	for (unsigned number = 2; !name_set_add(taken, name); number++) {
		g_free(name);
		name = g_strdup_printf("%s_%u", field->name, number);
	}
	return name;
}

struct row_writer *tracepoint_tables_open(struct tracepoint_tables *tables,
					  const struct event *event)
{
	g_autofree char *table = table_name(event->trace_format);
	GHashTable *present = g_tree_lookup(tables->columns_by_table, table);
	bool is_new = !present;
	if (is_new)
		g_tree_insert(tables->columns_by_table, g_strdup(table),
			      present = name_set_create());
	g_autoptr(GHashTable) taken = name_set_create();
	sqlite3_str *into = sqlite3_str_new(NULL), *definitions = sqlite3_str_new(NULL);
	sqlite3_str_appendf(into, "\"%w\" (" KEY_COLUMN, table);
	FOR_EACH_TRACE_FIELD (field, event_trace_fields(event)) {
		if (field->is_common)
			continue;
		g_autofree char *column = column_name(field, taken);
		sqlite3_str_appendf(into, ", \"%w\"", column);
		sqlite3_str_appendf(definitions, ", \"%w\" %s", column, column_type(field));
		if (name_set_add(present, column) && !is_new)
			database_execute(tables->database, "ALTER TABLE \"%w\" ADD \"%w\" %s",
					 table, column, column_type(field));
	}
	sqlite3_str_appendall(into, ")");
	if (is_new)
		database_execute(tables->database,
				 "CREATE TABLE \"%w\" (" KEY_COLUMN " INTEGER PRIMARY KEY%s)",
				 table, sqlite3_str_value(definitions));
	struct row_writer *writer = row_writer_create(tables->database, sqlite3_str_value(into),
						      g_hash_table_size(taken));
	sqlite3_free(sqlite3_str_finish(into));
	sqlite3_free(sqlite3_str_finish(definitions));
	return writer;
}

// As JSON, which SQLite can index. Its numbers are signed, as those in columns are.
static void add_array(struct row_writer *writer, const struct trace_field *field,
		      struct bytes array)
{
	size_t length = trace_array_length(field, array);
	g_autofree uint8_t *text = g_malloc((length + 1) * DIGITS_ROOM + 2);
	uint8_t *at = text;
	*at++ = '[';
	for (size_t i = 0; i < length; i++) {
		uint64_t value = trace_array_element(field, array, i);
		bool is_negative = value >> 63;
		if (i)
			*at++ = ',';
		*at = '-';
		at = put_decimal(at + is_negative, is_negative ? -value : value);
	}
	*at++ = ']';
	row_text(writer, (struct bytes){ text, (size_t)(at - text) });
}

static void add_field(struct row_writer *writer, const struct trace_field *field, struct bytes data)
{
	uint64_t number;
	struct bytes bytes;
	if (field->kind == TRACE_INTEGER) {
		bool fits = trace_field_integer(field, data, &number);
		row_integer_if(writer, fits, (int64_t)number);
	} else if (field->kind == TRACE_STRING && trace_field_string(field, data, &bytes)) {
		row_text(writer, bytes);
	} else if (!trace_field_bytes(field, data, &bytes)) {
		row_null(writer);
	} else if (field->integer_size == 1) {
		row_blob(writer, bytes);
	} else {
		add_array(writer, field, bytes);
	}
}

void tracepoint_row_add(struct row_writer *writer, int64_t sample_id,
			const struct trace_fields *fields, struct bytes data)
{
	row_integer(writer, sample_id);
	FOR_EACH_TRACE_FIELD (field, fields)
		if (!field->is_common)
			add_field(writer, field, data);
}

void tracepoint_tables_delete_orphans(struct tracepoint_tables *tables)
{
	for (GTreeNode *table = g_tree_node_first(tables->columns_by_table); table;
	     table = g_tree_node_next(table))
		database_execute(tables->database,
				 "DELETE FROM \"%w\" WHERE " KEY_COLUMN
				 " NOT IN (SELECT sample_id FROM sample_rows)",
				 g_tree_node_key(table));
}
