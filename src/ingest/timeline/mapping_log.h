// All that a timeline has mapped, in its order: for those who write the mappings anew.
// Threads: the timeline's, and any once that has ended.
// Ownership: it copies the records, and borrows the modules from the run.
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "ingest/format/record.h"
#include "ingest/timeline/address_space.h"

struct logged_mapping {
	// NULL for a function of a jitdump, and for the memory around those.
	const struct record *record;
	int32_t pid;
	uint64_t time;
	struct mapping mapping;
	// Of a record: those without one take its place, as it would cover the functions.
	bool yields_to_functions;
};

// A zeroed one is empty.
struct mapping_log {
	VECTOR(struct logged_mapping) entries;
	struct arena records;
};

static inline void mapping_log_add(struct mapping_log *log, struct logged_mapping entry)
{
	if (entry.record)
		entry.record = arena_copy(&log->records, entry.record, entry.record->size);
	*VECTOR_PUSH(&log->entries) = entry;
}

static inline void mapping_log_deinit(struct mapping_log *log)
{
	g_free(log->entries.items);
	arena_deinit(&log->records);
}
