// Prefetching for loops that read most of each record, in about the order of the file.
#pragma once

#include <glib.h>

#include "base/prefetch.h"
#include "base/scope.h"
#include "ingest/format/record.h"

// Room for a full call chain. Larger records have stack copies, which few loops read.
#define LARGEST_STREAMED_RECORD 1280
#define STREAM_DISTANCE 2048

// Fetches as many bytes as the record has, some way ahead. The CPU would not, across the end of a
// page.
static inline void prefetch_stream(const struct record *record)
{
	const char *ahead = (const char *)record + STREAM_DISTANCE;
	prefetch(ahead);
	prefetch(ahead + CACHE_LINE);
	for (size_t at = 2 * CACHE_LINE; at < MIN(record->size, LARGEST_STREAMED_RECORD);
	     at += CACHE_LINE)
		prefetch(ahead + at);
}

// What decoding reads of a large sample whose start is at hand: up to its registers, and its end.
static inline void prefetch_fields(const struct record *record)
{
	if (record->size <= LARGEST_STREAMED_RECORD)
		return;
	for (size_t line = 1; line < 5; line++)
		prefetch((const char *)record + line * CACHE_LINE);
	prefetch((const char *)record + record->size - 2 * sizeof(uint64_t));
}
