// A key cache (key_cache.h) that all workers fill and read, so that none repeats another's work.
// Threads: any may find and store at once, without a lock. A slot that two write together, or that
//   is read while it is written, holds no key: its first word depends on all the others.
#pragma once

#include <stdatomic.h>

#include "merge/key_cache.h"

struct shared_value {
	uint64_t words[2];
	uint32_t tag;
} __attribute__((packed, aligned(4)));

struct shared_slot {
	_Atomic uint64_t check;	      // The key's high part, mixed with all below.
	_Atomic uint64_t low_and_tag; // 0 in a free slot.
	_Atomic uint64_t words[2];
};

struct shared_bucket {
	struct shared_slot ways[2];
};
_Static_assert(sizeof(struct shared_bucket) == CACHE_LINE, "a look-up reads one line");

// It does not grow, as no thread could tell when to move it.
struct shared_key_cache {
	struct shared_bucket *buckets;
	uint32_t mask;
	const uint64_t *salts;
};

// The count decides only how often keys lose their slots. Until it is used, it takes no memory.
void shared_key_cache_init(struct shared_key_cache *cache, uint64_t expected_count);
void shared_key_cache_deinit(struct shared_key_cache *cache);
// If both slots of the key are taken, one makes way.
void shared_key_cache_store(const struct shared_key_cache *cache, struct key key,
			    struct shared_value value);

static inline struct shared_bucket *shared_key_cache_bucket(const struct shared_key_cache *cache,
							    struct key key)
{
	return &cache->buckets[key.high >> 40 & cache->mask];
}

static inline void shared_key_cache_prefetch(const struct shared_key_cache *cache, struct key key)
{
	prefetch(shared_key_cache_bucket(cache, key));
}

static inline uint64_t shared_value_hash(const struct shared_key_cache *cache,
					 struct shared_value value)
{
	return key_of_sum(key_pair(cache->salts, value.words[0], value.words[1]) +
			  key_pair(cache->salts + 2, value.tag, 0))
		.high;
}

#define LOAD_RELAXED(word) atomic_load_explicit(&(word), memory_order_relaxed)

// `ret` holds nothing of use unless it is found. Not for NO_KEY.
static inline bool shared_key_cache_find(const struct shared_key_cache *cache, struct key key,
					 struct shared_value *ret)
{
	const struct shared_slot *ways = shared_key_cache_bucket(cache, key)->ways;
	const struct shared_slot *slot =
		&ways[(uint32_t)LOAD_RELAXED(ways[1].low_and_tag) == key.low];
	uint64_t low_and_tag = LOAD_RELAXED(slot->low_and_tag);
	*ret = (struct shared_value){ { LOAD_RELAXED(slot->words[0]),
					LOAD_RELAXED(slot->words[1]) },
				      (uint32_t)(low_and_tag >> 32) };
	return (uint32_t)low_and_tag == key.low &&
	       (LOAD_RELAXED(slot->check) ^ shared_value_hash(cache, *ret)) == key.high;
}
