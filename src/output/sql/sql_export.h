// `export --format sqlite`: every sample as a row. docs/sql.md has the schema.
// Rows are written as the samples come, and hold numbers alone. One is that of the sample's
// *context*: its event, thread and stack. The contexts of a recording are the entries of a profile,
// so they are named afterwards, once each, and just as in a report.
// Threads: only the pool's creator.
#pragma once

#include "output/sql/database.h"
#include "output/sql/tracepoint_tables.h"
#include "profile/profile.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

#define SAMPLE_ROWS "sample_rows (time, cpu, period, context_id)"

struct context {
	const struct profile_entry *entry; // Without samples if it was dropped.
	uint32_t profile;		   // An index into `profiles`.
};

struct sql_export {
	struct database *database;
	struct tracepoint_tables *tracepoints;
	bool has_states; // Its rows are stretches of wall-clock time.
	int64_t sample_count;
	VECTOR(struct context) contexts; // An id is 1 more than the index. No entry: dropped too.
	// One for each recording. Before the export is finished, the caller may rename their
	// functions, hide frames and drop entries, whose samples then go too.
	GPtrArray *profiles;
};

// `to` is an empty file, open for reading and writing.
struct sql_export *sql_export_create(struct destination to, bool has_states);
void sql_export_destroy(struct sql_export *export);
DEFINE_SCOPED(struct sql_export, sql_export_destroy)

// Adds its samples, in time order, and its profile. If the fault is the recording's, the export
// can go on, without any of them.
struct error *sql_export_add(struct sql_export *export, struct recording *recording,
			     struct symcache *cache, struct selection_options selection,
			     struct progress *progress);
// For an export that has states. Takes the profile, which is that of one recording, with moments,
// threads and wakers.
void sql_export_add_stretches(struct sql_export *export, struct pool *pool,
			      struct profile *profile);
struct error *sql_export_finish(struct sql_export *export, struct pool *pool);
