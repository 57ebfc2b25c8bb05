// What a tally counts: samples, the branches in them, or the sleeps and spans that they begin. Each
// kind has its own loop over a chunk, built from the steps in tally.h, so none pays for another.
#pragma once

#include "ingest/chunk.h"
#include "ingest/header/recording.h"

struct buffer;
struct profile;
struct tally;
struct tally_plan;

struct observation_kind {
	void (*add_chunk)(struct tally *tally, const struct chunk *chunk);
	// May be NULL. Chunks then come in time order, and this gets the tally's `summary` of each,
	// one at a time and in that order.
	void (*join)(const struct tally_plan *plan, const struct buffer *summary);

	// The rest is for a kind whose weights are known only once all chunks are in. Each tally
	// then has a state, which starts as zeros, and its histogram lists the entry of each
	// observation.
	size_t state_size;
	void (*state_copy)(void *to, const void *from); // For a look at the profile so far.
	void (*state_deinit)(void *state);		// May be NULL.
	// Sets the weights of the tallies' entries and totals, and writes their moments.
	// `last_time` is that of the last record.
	void (*weigh)(const struct recording *recording, uint64_t last_time,
		      struct tally *const *tallies, size_t count);
	// In place of `weigh`, for a kind that makes other entries out of the tallies'. Those have
	// been merged into the profile, which has no names yet.
	void (*make_entries)(const struct tally_plan *plan, uint64_t last_time,
			     struct tally *const *tallies, size_t count, struct profile *profile);
};

extern const struct observation_kind observed_samples, observed_branches;
extern const struct observation_kind observed_spans, observed_accesses, observed_parallel_samples,
	observed_wall_time;
