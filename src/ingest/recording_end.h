// When a recording ended. No record says so: if all the threads that perf was attached to hang,
// the last record is that of the last to fall asleep, however long perf went on.
#pragma once

#include "base/run/time_ranges.h"
#include "ingest/header/recording.h"

struct recording_end {
	uint64_t time;
	const char *evidence; // For messages, as in "its last record".
};

// `records` has the times of its first and last record. A recording of whole CPUs sees perf
// itself wake at the end.
struct recording_end recording_end_of(const struct recording *recording, struct time_range records,
				      bool is_cpu_wide);
