// Follows threads through their steps. This is the rule for which state a thread is in.
// Threads: any number of partitions may be replayed at once.
#pragma once

#include "ingest/watched_time.h"
#include "merge/wall/step_log.h"
#include "merge/wall/stretches.h"

struct thread_replay {
	const struct step_log *log;
	const struct profile_entry *const *places; // By number.
	struct loss_list losses;
	uint64_t last_time;	     // That of the recording's last record.
	struct watched_time watched; // It may have gone on for longer, while all threads slept.
	bool names_wakers;
	// For off-CPU time. Running is left out, and a wait that is in doubt keeps its stack.
	bool wants_only_waits;
	bool lacks_cpus; // So every wait is in doubt.
};

// Adds the stretches of the partition's threads. Those of one thread leave no gap, unless only
// waits are wanted. Returns how many threads are blocked at the end, or may be.
uint64_t thread_replay_run(const struct thread_replay *replay, size_t partition,
			   struct stretch_table *out);
