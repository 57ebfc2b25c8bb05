// What the command line of `perf record` tells.
#pragma once

#include "ingest/header/recording.h"

// perf 7.2 writes no arguments. Then the records tell the first four, and the rest is 0.
struct record_command {
	bool synthesizes_last; // The records for what was already running come at the end.
	bool has_cpu_list;     // The CPUs to record were named,
	bool lacks_cpus;       // and they may not be all.
	bool has_all_cpus;
	bool switches_output; // The file may take up where another ended.
	bool is_excerpt;      // Its records need not be of the whole time that perf ran.
	bool may_pause;	      // Its events may have been off for a while, amid its records.
	uint64_t time_slept;  // The nanoseconds of a last `sleep N`.
};

struct record_command record_command_of(const struct recording *recording);
