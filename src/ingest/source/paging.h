// Moves the bytes of mapped segments into memory and out again.
// Threads: any that holds the segment.
#pragma once

#include "ingest/source/segment.h"

// Only advice.
void paging_expect_one_pass(struct bytes mapped);
// Call before a worker goes through the segment. If it is mapped, checks that its file still
// reaches that far, and sets the source's `is_on_disk` if the check had to wait.
struct error *segment_probe(const struct segment *segment);
// Waits until the bytes are in memory. Failures are left for their reader to find.
void page_in(struct bytes mapped);
// The bytes can still be read afterwards, at the cost of page faults.
void page_out(struct bytes mapped);
void segment_page_out(struct segment *segment);
