// From a recording to its profile: per-worker histograms, their merge, and names.
#pragma once

#include "profile/profile.h"
#include "symcache/symcache.h"
#include "workers/pipeline.h"

struct aggregate_options {
	unsigned needs; // Of enum profile_needs.
	bool split_by_cpu;
	uint32_t max_stack;
	struct progress *progress; // May be NULL.
};

// Ends the passes "read and unwind", "merge" and "symbolize". The profile outlives the recording,
// but not the cache.
struct error *aggregate_recording(struct recording *recording, struct symcache *cache,
				  const struct aggregate_options *options, struct profile **ret);
