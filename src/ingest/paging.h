// Moves the bytes of mapped segments into memory and out again.
// Threads: any that holds the segment.
#pragma once

#include "ingest/segment.h"

// Only advice.
void paging_expect_one_pass(struct bytes mapped);
// Call before a worker goes through the segment. Does nothing unless it is mapped.
struct error *segment_page_in(const struct segment *segment);
// The bytes can still be read afterwards, at the cost of page faults.
void page_out(struct bytes mapped);
void segment_page_out(struct segment *segment);
