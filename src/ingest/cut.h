// Cuts spans of released records into chunks. The spans are borrowed.
#pragma once

#include "ingest/chunk_spans.h"
#include "ingest/ingest.h"

void cut_into_chunks(const struct event_list *events, enum chunk_order order,
		     const struct span *spans, size_t span_count, chunk_list *ready);
// Takes the first `count` records off a chunk that has many more, as a chunk of their own; or gives
// NULL.
struct chunk *cut_off_head(struct chunk *chunk, size_t count);
