// A part is a profile with what it takes to add it to others, in any order and grouping.
#pragma once

#include "profile/profile.h"

// Stands in for the host or the file of samples that were saved without.
#define LABEL_MERGED "[merged]"

struct shard {
	uint64_t whole;	       // A fingerprint of what was cut up.
	uint32_t index, count; // The index counts from 0.
	// Those that have shaped its samples: sorted, one to a line. NULL counts as none.
	const char *options;
};

struct origins {
	uint64_t *sources; // Fingerprints of the recordings and foreign profiles that went in.
	size_t source_count;
	struct shard *shards; // Those that went in, of wholes that are still incomplete.
	size_t shard_count;
};

struct profile_part {
	struct profile *profile; // Its arena also holds the arrays here.
	// For each event, the earliest place that it had in any source. NULL: its place now.
	uint32_t *event_ranks;
	struct origins origins;
};

static inline void profile_part_deinit(struct profile_part *part)
{
	g_clear_pointer(&part->profile, profile_destroy);
}
