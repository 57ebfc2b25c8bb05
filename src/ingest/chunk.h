// A chunk: the records that a worker handles in one go, with an immutable snapshot of the threads
// and mappings that they need. Chunks are cut by content alone, never by the number of workers.
// Threads: one worker owns a chunk; the segments and snapshots that it shares are immutable.
#pragma once

#include "ingest/format/sample.h"
#include "ingest/scan/chunk_order.h"
#include "ingest/timeline/cgroups.h"
#include "ingest/timeline/task_view.h"

struct chunk;

// Those that were known when it was cut.
const struct cgroup_list *chunk_cgroups(const struct chunk *chunk);

// Whether damage has taken records from among its own.
bool chunk_is_damaged(const struct chunk *chunk);

// A number that no other chunk of this run has, even after it is freed. Never 0.
uint64_t chunk_serial(const struct chunk *chunk);

// One record of a chunk. A sample that reads several counters comes once for each.
struct chunk_item {
	const struct record *record; // Whole: record_extent() bytes can be read.
	uint64_t position;	     // Its offset in the recording, once that is unpacked.
	// These two are NULL for perf's own record types, and for samples of an unknown event or
	// layout.
	const struct event *event;
	const struct task_view *task;
	bool is_repeat;	 // The same record has come, or will, for another counter.
	uint32_t number; // Among the items of its chunk.

	const struct event *layout; // The event that wrote the record, if `event` was only read.
	const struct settled *settled;
	const struct chunk *chunk;
};

struct chunk_reader {
	const struct chunk *chunk;
	size_t next;
};

static inline struct chunk_reader chunk_read(const struct chunk *chunk)
{
	return (struct chunk_reader){ .chunk = chunk };
}

bool chunk_next(struct chunk_reader *reader, struct chunk_item *ret);
// The same for up to `room` of them, whose number it returns. Prefetching is left to the caller.
size_t chunk_next_items(struct chunk_reader *reader, struct chunk_item *items, size_t room);
// False unless the item is a sound sample that counts. Its chain is whole, even if the user frames
// were deferred or are in the branch stack, and lasts as long as the chunk.
bool chunk_item_sample(const struct chunk_item *item, struct sample *ret);
