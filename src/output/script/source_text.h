// The field `srccode` of `script`: the sampled line of source, unless its thread was last seen
// there too. Only the order of all samples tells, so a worker leaves a mark in its output, which
// becomes the line or nothing on the way out.
// Threads: each worker has its own marker. One at a time writes.
#pragma once

#include "annotate/source_files.h"
#include "base/vector.h"
#include "output/destination.h"
#include "symcache/symcache.h"

// A zeroed one is ready; g_free(by_site_id.items) frees it.
struct source_marker {
	VECTOR(struct source_place {
		const char *text; // NULL if the line is not known, or cannot be read.
		uint32_t line;
		bool was_looked_up;
	})
	by_site_id;
};

struct source_writer;

// The cache must find lines.
struct source_writer *source_writer_create(struct symcache *cache);
void source_writer_destroy(struct source_writer *writer);

void source_mark(const struct source_writer *writer, struct source_marker *marker,
		 const struct site *site, int32_t tid, struct buffer *out);
// `text` holds only whole marks.
struct error *source_writer_write(struct source_writer *writer, const uint8_t *text, size_t size,
				  struct destination to);
