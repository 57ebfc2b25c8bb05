// From a recording to its profile: per-worker histograms, their merge, and names.
#pragma once

#include "profile/profile.h"
#include "symcache/symcache.h"
#include "workers/pipeline.h"
#include "workers/selector.h"

struct aggregate_options {
	unsigned needs;	       // Of enum profile_needs.
	uint64_t time_quantum; // In nanoseconds, for NEEDS_TIME_SLOTS.
	bool split_by_cpu;
	bool off_cpu; // Weigh each context switch by how long its thread then slept.
	// Left to aggregate_recording() to find. NULL unless samples are to be weighed so.
	const struct event *sleep_event;
	struct moment_log *moments; // For NEEDS_MOMENTS. Left to it too.
	// Takes only this share of the recording, counted from 0. A count of 0 is the whole.
	uint32_t shard, shard_count;
	struct selection_options selection;
	struct progress *progress; // May be NULL.
};

// Ends the passes "read and unwind", "merge" and "symbolize". The profile outlives the recording,
// but not the cache.
struct error *aggregate_recording(struct recording *recording, struct symcache *cache,
				  const struct aggregate_options *options, struct profile **ret);
