// A side-band record on its way to the timeline, with what a worker can tell of it alone. Most
// mappings are of data and change nothing, which the serial step then sees without their records.
// Threads: any.
#pragma once

#include "ingest/format/record.h"

struct change {
	uint64_t time;
	const struct record *record;
	// Only if `maps_data`.
	uint64_t start, end;
	int32_t pid;
	bool maps_data; // In a process of the host, and its path tells of no code either.
	bool is_exit;
};

// `record` is sound, and of a type that the timeline cares for.
struct change change_of(const struct record *record, uint64_t time);
// Ties keep their order.
void changes_sort(struct change *changes, size_t count);
