// The inside of a chunk, for the code that makes chunks and hands them to workers.
#pragma once

#include "ingest/chunk.h"
#include "ingest/snapshot.h"

// Successive entries of a segment's index. Holds a reference to the segment and the snapshot.
struct span {
	struct segment *segment;
	struct snapshot *snapshot;
	size_t first, end;
};

struct pick {
	const struct span *span;
	const struct record_ref *ref;
};

struct chunk {
	uint64_t serial;
	const struct event_list *events;
	VECTOR(struct span) spans;
	VECTOR(struct pick) picks; // The records in time order, if there are several spans.
	struct arena *chains;	   // For those that have to be put together.
	const struct cgroup_list *cgroups;
	size_t record_count;
	size_t bytes; // About how much of the recording it holds.
};

struct chunk *chunk_create(const struct event_list *events);
void chunk_destroy(struct chunk *chunk);
// Takes its own references.
void chunk_add_span(struct chunk *chunk, struct span span);

// The worker's share of making a chunk: probes it if it was paged out, and interleaves its spans by
// time.
struct error *chunk_prepare(struct chunk *chunk);
