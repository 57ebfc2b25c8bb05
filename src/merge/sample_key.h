// A sample's key stands for all that decides its entry, and is taken from its raw bytes: no address
// is looked up, and no label is made.
// Threads: each worker has a maker of its own.
#pragma once

#include "ingest/chunk.h"
#include "merge/key_cache.h"

struct tally;

// All that is read of a sample that repeats another.
struct keyed_sample {
	const struct chunk_item *item;
	uint64_t time;
	uint32_t period;
	// NO_KEY if the item is no sample, or if more than a key holds decides its entry.
	struct key key;
};

// Whether keys tell all about the samples that the tally counts, and some will have one.
bool sample_keys_suit(const struct tally *tally);

// It serves one chunk. For g_free().
struct key_maker *key_maker_create(const struct tally *tally);
// Leaves out the items of events that do not count, and returns how many are left. Prefetches
// their slots in `cache`.
size_t key_maker_make(struct key_maker *maker, const struct chunk_item *items, size_t count,
		      const struct key_cache *cache, struct keyed_sample *ret);
