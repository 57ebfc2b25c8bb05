// What every thread did at some thousands of instants, spread evenly over a profile's time. That is
// enough to follow a chain of any length, and takes one pass over the moments.
// Threads: immutable once built.
#pragma once

#include <stdatomic.h>

#include "profile/waits/wait_builder.h"

struct instants {
	size_t count;	// 0 if the profile has no times.
	uint64_t start; // Each instant lies somewhere in a cell of its own, from here on.
	uint64_t cell;
	atomic_uint *entries; // By thread and instant, with 1 added.
	// By thread: the last sleep that a signal could end. The number is NO_INDEX without any.
	struct moment *last_sleeps;
};

struct instants instants_create(struct pool *pool, const struct wait_builder *builder);
void instants_deinit(struct instants *instants);

// The index of an entry, or NO_INDEX if the thread was not observed then.
static inline uint32_t instants_entry(const struct instants *instants, uint32_t thread,
				      size_t instant)
{
	return atomic_load_explicit(&instants->entries[thread * instants->count + instant],
				    memory_order_relaxed) -
	       1;
}
