// When perf began and ceased to watch. No record says so: if all the threads that it was attached
// to hang, the last record is that of the last to fall asleep, however long perf went on.
// Threads: any.
#pragma once

#include "base/run/time_ranges.h"
#include "ingest/header/recording.h"

struct watched_time {
	uint64_t start, end;
	const char *evidence; // Of the end, for messages, as in "its last record".
};

// `records` has the times of its first and last record, or zeros. A recording of whole CPUs sees
// perf itself wake at the end.
struct watched_time watched_time_of(const struct recording *recording, struct time_range records,
				    bool is_cpu_wide);

// Call it before reading a file that may be a recording: its access time can tell when perf
// stopped.
void watched_time_spare_evidence(int fd);

// Has a recording that we write tell both times itself. `times.first` may be 0.
void watched_time_note(struct recording *recording, struct time_range times);
