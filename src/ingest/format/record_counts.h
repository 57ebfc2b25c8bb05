// What a recording held, for the header of a report and for warnings.
#pragma once

#include "base/warnings.h"
#include "ingest/format/record.h"

struct record_counts {
	uint64_t of_type[RECORD_TYPE_LIMIT]; // Entry 0 has the types from RECORD_TYPE_LIMIT on.
	uint64_t lost_samples;		     // By PERF_RECORD_LOST_SAMPLES.
	uint64_t lost_records;		     // By PERF_RECORD_LOST.
	uint64_t malformed;		     // Too short for their type.
	uint64_t map_timeouts;		     // Processes whose mappings perf gave up reading.
	uint64_t of_unknown_event, of_unknown_layout;
	uint64_t with_fields_outside; // Samples of tracepoints. They count, without those fields.
};

void record_counts_add(struct record_counts *sum, const struct record_counts *more);
// Warns of what the recorder lost and of what we skipped.
void record_counts_report(const struct record_counts *counts, const char *name,
			  struct warnings *warnings);
