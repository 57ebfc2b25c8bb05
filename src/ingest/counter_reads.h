// Samples with PERF_SAMPLE_READ hold running totals. Their periods are the differences.
// Threads: one at a time.
#pragma once

#include "ingest/segment.h"

struct counter_reads;

struct counter_reads *counter_reads_create(void);
void counter_reads_destroy(struct counter_reads *reads);
// Segments come in order.
void counter_reads_settle(struct counter_reads *reads, struct segment *segment);
