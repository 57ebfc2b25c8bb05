// A source yields segments of records: slices of a mapped file, or buffers filled from a stream.
// Where they are cut depends on the content alone, but for a deadline.
// Threads: `read` is called by one worker at a time. The rest may run beside it, on any worker.
#pragma once

#include <stdatomic.h>

#include "base/threads/deadline.h"
#include "ingest/source/segment.h"

// Segments that wait for later records stay in memory up to this. The rest is read twice.
#define RESIDENT_BUDGET ((size_t)256 << 20)

struct source_type {
	// Gives NULL after the last segment. It waits for a pipe only until the deadline, and then
	// gives what has come, which may be NULL too.
	struct error *(*read)(struct source *source, int64_t deadline, struct segment **ret);
	// Optional. Follows each read, to do outside it what would hold up the next.
	void (*prepare)(struct source *source);
	void (*release)(struct segment *segment);
	void (*destroy)(struct source *source);
	bool reads_take_long; // They copy or unpack the bytes.
};

struct source {
	const struct source_type *type;
	const char *name;
	bool stays_in_memory;	// Whatever the budget, none of it may be stored on a disk.
	uint64_t bytes_read;	// Of the recording's total_size. Written by `read`.
	bool ran_dry;		// The last `read` met its deadline.
	atomic_bool is_on_disk; // Set by any worker that had to wait for a segment; read by `read`.

	// A stream notes its gaps as it reads; ingest notes those of a mapped file, and follows the
	// walk through it.
	struct gap_log gaps;
	uint64_t next_record;
	bool is_in_gap;

	// Ingest's alone.
	bool has_malformed;
	struct record_place first_malformed;
};
