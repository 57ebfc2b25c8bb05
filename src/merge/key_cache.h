// A cache of small values under their keys, where a key is a hash so wide that it stands for all
// that went into it. A key that has lost its slot is simply not found.
// Threads: one at a time.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/cursor.h"
#include "base/prefetch.h"
#include "base/scope.h"

// A key is made from the hash NH of UMAC: a sum of products, each of two words with random salts
// added. Whatever the input, two lists of words have the same sum with odds of at most 1 in 2^64.
typedef unsigned __int128 key_sum;

// Each place in a list has a salt of its own. They are enough for the largest record.
#define KEY_PLACES (UINT16_MAX / 8 + 32)

// They are drawn once for each process. Any thread may ask.
const uint64_t *key_salts(void);

// Takes two places.
static inline key_sum key_pair(const uint64_t *salts, uint64_t first, uint64_t second)
{
	return (key_sum)(first + salts[0]) * (second + salts[1]);
}

// Takes up to `count` + 1 places. It pairs from both ends, so an odd word needs no branch.
static inline key_sum key_words(const uint64_t *salts, const unaligned_u64 *words, size_t count)
{
	key_sum sum = 0;
	for (size_t first = 0, end = count; first < end; salts += 2)
		sum += key_pair(salts, words[first++], words[--end]);
	return sum;
}

struct key {
	uint64_t high;
	uint32_t low; // 0 only in NO_KEY.
} __attribute__((packed, aligned(4)));

#define NO_KEY ((struct key){ 0 })

// The upper half is mixed in, as the sums of some lists differ only there.
static inline struct key key_of_sum(key_sum sum)
{
	key_sum mixed = (sum >> 64) * 0x9e3779b97f4a7c15;
	return (struct key){ (uint64_t)sum ^ (uint64_t)mixed ^ (uint64_t)(mixed >> 64),
			     (uint32_t)(sum >> 64) | 1u << 31 };
}

// Its user lays a struct over it that begins with the key. A free one is all zeros.
struct key_slot {
	struct key key;
	uint8_t value[20];
} __attribute__((may_alias));

// A key has the choice of two slots.
struct key_bucket {
	struct key_slot ways[2];
};
_Static_assert(sizeof(struct key_bucket) == CACHE_LINE, "a look-up reads one line");

struct key_cache {
	struct key_bucket *buckets;
	uint32_t mask, stores;
};

void key_cache_init(struct key_cache *cache);
void key_cache_deinit(struct key_cache *cache);

static inline size_t key_cache_slot_count(const struct key_cache *cache)
{
	return 2 * ((size_t)cache->mask + 1);
}

static inline struct key_bucket *key_cache_bucket(const struct key_cache *cache, struct key key)
{
	return &cache->buckets[key.high >> 40 & cache->mask];
}

static inline void key_cache_prefetch(const struct key_cache *cache, struct key key)
{
	prefetch(key_cache_bucket(cache, key));
}

// Its slot, or NULL. Not for NO_KEY.
static inline void *key_cache_find(const struct key_cache *cache, struct key key)
{
	struct key_slot *ways = key_cache_bucket(cache, key)->ways;
	struct key_slot *slot = &ways[ways[1].key.high == key.high];
	return slot->key.high == key.high && slot->key.low == key.low ? slot : NULL;
}

// The two slots for a key that it lacks, of which the caller fills one. Slots may move meanwhile.
void *key_cache_make_room(struct key_cache *cache, struct key key);
