// When perf began and ceased to watch. No record says so: if all the threads that it was attached
// to hang, the last record is that of the last to fall asleep, however long perf went on.
// Threads: any.
#pragma once

#include "base/run/time_ranges.h"
#include "ingest/header/recording.h"

struct watched_time {
	struct time_range proven;
	// It holds the first. What it has more is a guess, and must be shown as one.
	struct time_range estimated;
	const char *how_counted; // For messages about what lasts to the end, as in "counted up to".
};

// `records` has the times of its first and last record, or zeros. A recording of whole CPUs sees
// perf itself wake at the end. Another `shows_its_end` if perf's command has exited, or if a thread
// would have left more records, had it gone on.
struct watched_time watched_time_of(const struct recording *recording, struct time_range records,
				    bool is_cpu_wide, bool shows_its_end);

// Call it before reading a file that may be a recording: its access time can tell when perf
// stopped.
void watched_time_spare_evidence(int fd);

// Has a recording that we write tell both times itself. `times.first` may be 0.
void watched_time_note(struct recording *recording, struct time_range times);
