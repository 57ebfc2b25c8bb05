// Adds up the stretches of time that have the same state, place and waker.
// Threads: one at a time. Ownership: it borrows the places.
#pragma once

#include "base/code/thread_state.h"
#include "base/containers/hash_index.h"
#include "base/containers/range_set.h"
#include "profile/profile.h"

// What ended a stretch.
enum waker_kind {
	WOKEN_NOT_ASKED, // It is no sleep, or no view will tell.
	WOKEN_BY_THREAD,
	WOKEN_BY_SOFTIRQ,
	WOKEN_BY_HARDIRQ,
	WOKEN_UNSEEN,
	WOKEN_NEVER,
};

struct stretch_key {
	const struct profile_entry *place, *waker; // The second is NULL unless one was seen.
	uint64_t slot;				   // Its label in the dimension `time`, or 0.
	enum thread_state state;
	enum waker_kind waker_kind;
	bool has_stack; // Else the place only tells the thread.
};

struct stretch_sum {
	struct stretch_key key;
	uint64_t count, length, longest;
};

struct stretch_table {
	// Its maker sets these.
	const struct range_set *times; // Only what lies within counts. May be NULL.
	uint64_t time_quantum;	       // Stretches are cut at its multiples, unless it is 0.
	bool keeps_waits_whole;	       // One that has a stack is not cut, and goes by its start.
	struct moment_writer
		*moments; // Gets each stretch, with the number of its sum. May be NULL.

	struct hash_index index;
	VECTOR(struct stretch_sum) sums;
};

void stretch_table_deinit(struct stretch_table *table);
void stretch_table_add(struct stretch_table *table, struct stretch_key key, uint64_t start,
		       uint64_t end);
