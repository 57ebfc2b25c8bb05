// In a container with ids of its own, tracepoints name threads by the host's ids, and all else by
// the container's. Each sample has both for its own thread, so a chunk tells how to translate them.
// Threads: one worker's.
#pragma once

#include "merge/sched/step.h"

struct host_ids {
	GHashTable *by_own_id; // NULL if they are the same.
};

// Takes those of this chunk in place of any others.
void host_ids_read(struct host_ids *ids, const struct sched_events *events,
		   const struct chunk *chunk);
void host_ids_deinit(struct host_ids *ids);

// Only where they differ. An id that the chunk does not tell becomes UNKNOWN_PID.
struct sched_task host_ids_translate(const struct host_ids *ids, struct sched_task task);
