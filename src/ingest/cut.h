// Cuts spans of released records into chunks. The spans are borrowed.
#pragma once

#include "ingest/chunk_spans.h"
#include "ingest/ingest.h"

void cut_into_chunks(const struct event_list *events, enum chunk_order order,
		     const struct span *spans, size_t span_count, chunk_list *ready);
