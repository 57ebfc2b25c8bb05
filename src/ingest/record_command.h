// What the command line of `perf record` tells, and the records do not.
#pragma once

#include "ingest/recording.h"

// All is 0 for a recording without its command line.
struct record_command {
	bool synthesizes_last; // The records for what was already running come at the end.
	bool has_cpu_list;     // Only some CPUs were recorded.
	// With `-p PID -- sleep N`: the nanoseconds for which it was to record. The sleep itself
	// then leaves no record.
	uint64_t duration;
};

struct record_command record_command_of(const struct recording *recording);
