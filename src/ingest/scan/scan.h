// The scan hops from record to record through one segment and indexes them.
// Threads: segments are scanned in parallel, each by one worker.
#pragma once

#include "ingest/scan/chunk_order.h"
#include "ingest/source/segment.h"

// Walks from `segment->first`, or from a guess at it if `segment->is_guessed`.
void segment_scan(struct segment *segment, const struct event_list *events, enum chunk_order order);
// Makes the `records` of a segment in file order again, after they were put aside.
struct error *segment_rescan(struct segment *segment, const struct event_list *events);
// Where the first thing starts that looks like a record; the segment's size if nothing does.
size_t segment_find_record(const struct segment *segment, const struct event_list *events);
