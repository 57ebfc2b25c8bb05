// A table for each tracepoint, with a column for each field. Recordings share it, and one from
// another kernel adds the columns that it lacks.
// Threads: one at a time.
#pragma once

#include "ingest/format/event.h"
#include "output/sql/database.h"

struct tracepoint_tables;

struct tracepoint_tables *tracepoint_tables_create(struct database *database);
void tracepoint_tables_destroy(struct tracepoint_tables *tables);

// Sees to it that an event with fields has its table, and gives a writer of that table's rows.
struct row_writer *tracepoint_tables_open(struct tracepoint_tables *tables,
					  const struct event *event);
// `data` is from trace_data(). A field that lies outside it is null.
void tracepoint_row_add(struct row_writer *writer, int64_t sample_id,
			const struct trace_fields *fields, struct bytes data);
// From every table, those whose sample is gone.
void tracepoint_tables_delete_orphans(struct tracepoint_tables *tables);
