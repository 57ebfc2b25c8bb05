// Who ran what when: a track for each thread and event, and its samples in time order.
// Ownership: tracks borrow from their profile.
#pragma once

#include "base/threads/pool.h"
#include "base/vector.h"
#include "profile/moment_reader.h"

struct track {
	uint32_t event;
	int32_t pid, tid;
	const char *host;
	const char *comm; // NULL for a track that stands for many threads.
	uint64_t period;
};

// The samples of one track that have the same stack, state and time.
struct track_tally {
	uint32_t track, node;
	uint64_t time;			  // In slots since `start`.
	uint64_t samples : 56, state : 8; // An enum thread_state.
	uint64_t period;
};

struct tracks {
	VECTOR(struct track) list; // By event, host, pid, tid and name.
	// By track, time and node. track_tallies.h makes them, from the fields below.
	VECTOR(struct track_tally) tallies;
	bool is_tallied;

	const struct profile *profile;
	struct moment_reader moments;
	uint32_t *track_of_entry, *node_of_entry;
	uint8_t *state_of_entry; // NULL unless it is wall-clock time.
	bool spreads; // A moment is a stretch of time, and is shared out among its slots.

	uint64_t start, span; // In nanoseconds. The span is 0 if the profile has no times.
	uint64_t slot_size;
};

// They are not tallied yet. Slots are a round number of nanoseconds, as short as `most_slots`
// allows.
struct tracks *tracks_create(struct pool *pool, const struct profile *profile,
			     const uint32_t *node_of_entry, uint64_t most_slots);
void tracks_destroy(struct tracks *tracks);
DEFINE_SCOPED(struct tracks, tracks_destroy)

struct coarsening {
	const uint32_t *node_moves; // The new node of each old one. May be NULL.
	uint64_t slots_per_slot;
	size_t most_tracks; // For each event. The rest become one.
};

// Also puts the tracks of each event in the order of their periods, heaviest first.
void tracks_coarsen(struct pool *pool, struct tracks *tracks, const struct coarsening *how);
