// A source yields segments of records: slices of a mapped file, or buffers filled from a stream.
// Where they are cut depends on the content alone.
// Threads: `read` is called by one worker at a time. The rest may run beside it, on any worker.
#pragma once

#include "ingest/segment.h"

struct source_type {
	// Gives NULL after the last segment.
	struct error *(*read)(struct source *source, struct segment **ret);
	// Optional. Brings the segment's bytes into memory, before a worker goes through them.
	struct error *(*page_in)(const struct segment *segment);
	// Optional. The segment will have to wait: its bytes should leave memory meanwhile.
	void (*page_out)(struct segment *segment);
	void (*release)(struct segment *segment);
	void (*destroy)(struct source *source);
};

struct source {
	const struct source_type *type;
	const char *name;
	uint64_t bytes_read; // Of the recording's total_size. Written by `read`.

	// A stream notes its gaps as it reads; ingest notes those of a mapped file, and follows the
	// walk through it.
	struct gap_log gaps;
	uint64_t next_record;
	bool is_in_gap;
};

static inline struct error *source_page_in(const struct segment *segment)
{
	const struct source_type *type = segment->source->type;
	return type->page_in ? type->page_in(segment) : NULL;
}
