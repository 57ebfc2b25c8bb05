// Samples with PERF_SAMPLE_READ hold running totals. Their periods are the differences.
// Threads: one at a time.
#pragma once

#include "ingest/source/segment.h"

struct counter_reads;

// `holds_reads` is for those that may be out of order, or lack their first. Then none is settled
// before counter_reads_finish(), and their segments must wait until then.
struct counter_reads *counter_reads_create(bool holds_reads);
void counter_reads_destroy(struct counter_reads *reads);
// Segments come in the order of the file.
void counter_reads_add(struct counter_reads *reads, struct segment *segment);
// Returns how many records give no sample, as the totals before them are unknown.
uint64_t counter_reads_finish(struct counter_reads *reads);
