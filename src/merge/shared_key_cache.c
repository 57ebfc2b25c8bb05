#include "merge/shared_key_cache.h"

#include <glib.h>

#include "base/pages.h"

#define FEWEST_BUCKETS (1 << 7)
#define MOST_BUCKETS (1 << 17)

#define STORE_RELAXED(word, value) atomic_store_explicit(&(word), value, memory_order_relaxed)

void shared_key_cache_init(struct shared_key_cache *cache, uint64_t expected_count)
{
	uint32_t count = FEWEST_BUCKETS;
	while (count < MIN(expected_count, MOST_BUCKETS))
		count *= 2;
	*cache = (struct shared_key_cache){ pages_map(count * sizeof(*cache->buckets)), count - 1,
					    key_salts() };
}

void shared_key_cache_deinit(struct shared_key_cache *cache)
{
	pages_unmap(cache->buckets, (cache->mask + 1) * sizeof(*cache->buckets));
}

void shared_key_cache_store(const struct shared_key_cache *cache, struct key key,
			    struct shared_value value)
{
	struct shared_slot *ways = shared_key_cache_bucket(cache, key)->ways;
	bool takes_second = LOAD_RELAXED(ways[0].low_and_tag) &&
			    (!LOAD_RELAXED(ways[1].low_and_tag) || key.low & 1);
	struct shared_slot *slot = &ways[takes_second];
	STORE_RELAXED(slot->check, key.high ^ shared_value_hash(cache, value));
	STORE_RELAXED(slot->low_and_tag, (uint64_t)value.tag << 32 | key.low);
	STORE_RELAXED(slot->words[0], value.words[0]);
	STORE_RELAXED(slot->words[1], value.words[1]);
}
