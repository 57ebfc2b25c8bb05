// A sample's key is a hash of all that decides its entry, taken from its raw bytes: no address is
// looked up, and no label is made.
// Threads: each worker has a maker of its own.
#pragma once

#include "ingest/chunk.h"

struct tally;

// Among a trillion samples, the odds that any is taken for another are below one in 100 billion.
struct sample_key {
	uint64_t high;
	uint32_t low;
} __attribute__((packed, aligned(4)));

// All that is read of a sample that repeats another.
struct keyed_sample {
	const struct chunk_item *item;
	uint64_t time, period;
	struct sample_key key;
};

// Whether keys tell all about the samples that the tally counts, and some will have one.
bool sample_keys_suit(const struct tally *tally);

// It serves one chunk.
struct key_maker *key_maker_create(const struct tally *tally);
// False if the item is no sample, or if more than a key holds decides its entry.
bool key_maker_make(struct key_maker *maker, const struct chunk_item *item,
		    struct keyed_sample *ret);
