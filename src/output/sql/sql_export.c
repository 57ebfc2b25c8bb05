#include "output/sql/sql_export.h"

#include "output/sql/context_rows.h"

// Users' queries rely on the two views, so their columns stay. `.schema` shows this text.
// Only wall-clock time has the columns of states, as they would clash with tracepoints' fields.
static const char schema[] =
	"PRAGMA user_version = 1;\n"
	"CREATE TABLE sample_rows (sample_id INTEGER PRIMARY KEY, time INTEGER, cpu INTEGER,\n"
	"  period INTEGER, context_id INTEGER REFERENCES contexts);\n"
	"CREATE TABLE contexts (context_id INTEGER PRIMARY KEY, event TEXT, pid INTEGER,\n"
	"  tid INTEGER, comm TEXT, location_id INTEGER REFERENCES locations,\n"
	"  stack_id INTEGER REFERENCES frame_rows, stack_end TEXT, input TEXT%s);\n"
	"CREATE TABLE frame_rows (frame_id INTEGER PRIMARY KEY,\n"
	"  caller_id INTEGER REFERENCES frame_rows, location_id INTEGER REFERENCES locations);\n"
	"CREATE TABLE locations (location_id INTEGER PRIMARY KEY, symbol TEXT, dso TEXT,\n"
	"  inlined INTEGER, file TEXT, line INTEGER);\n"
	"CREATE VIEW samples AS\n"
	"  SELECT time, pid, tid, comm, cpu, event, period, dso, symbol, stack_id, stack_end,\n"
	"    sample_id, input%s\n"
	"  FROM sample_rows JOIN contexts USING (context_id) JOIN locations USING (location_id);\n"
	"CREATE VIEW frames AS\n"
	"  SELECT frame_id, caller_id, symbol, dso, inlined, file, line\n"
	"  FROM frame_rows JOIN locations USING (location_id);";

struct sql_export *sql_export_create(struct destination to, bool has_states)
{
	struct sql_export *export = g_new0(struct sql_export, 1);
	export->database = database_create(to);
	export->tracepoints = tracepoint_tables_create(export->database);
	export->profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_destroy);
	export->has_states = has_states;
	database_execute(export->database, schema,
			 has_states ? ",\n  state TEXT, waker TEXT, waker_tid INTEGER" : "",
			 has_states ? ", state, waker, waker_tid" : "");
	return export;
}

void sql_export_destroy(struct sql_export *export)
{
	g_ptr_array_unref(export->profiles);
	g_free(export->contexts.items);
	tracepoint_tables_destroy(export->tracepoints);
	database_destroy(export->database);
	g_free(export);
}

struct error *sql_export_finish(struct sql_export *export, struct pool *pool)
{
	if (context_rows_write(export, pool)) {
		database_execute(export->database, "DELETE FROM sample_rows WHERE context_id "
						   "NOT IN (SELECT context_id FROM contexts)");
		tracepoint_tables_delete_orphans(export->tracepoints);
	}
	return database_commit(export->database);
}
