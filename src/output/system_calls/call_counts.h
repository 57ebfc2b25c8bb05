// Counts and times the system calls of a recording, for each thread.
// Ownership: the result owns all that it points to.
#pragma once

#include "workers/pipeline.h"
#include "workers/selector.h"

// All calls of one name, by one thread.
struct call_count {
	int32_t pid, tid;
	const char *comm, *name;
	uint64_t events; // Enters and exits.
	uint64_t returns, errors;
	// Of those whose both ends were recorded, in nanoseconds.
	uint64_t timed, timed_errors, total, least, most;
	unsigned __int128 squares;
	uint64_t last_time; // Of its events. `comm` is the name that the thread had then.
};

struct call_counts {
	VECTOR(struct call_count) all; // By thread, and then by name.
	bool is_total;		       // All threads count as one, with the ids 0.
	struct arena arena;
};

// Uses up the recording's records. `progress` may be NULL.
struct error *call_counts_make(struct recording *recording, struct selection *selection,
			       bool is_total, struct progress *progress, struct call_counts *ret);
void call_counts_deinit(struct call_counts *counts);
