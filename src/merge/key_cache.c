#include "merge/key_cache.h"

#include <glib.h>
#include <pthread.h>

#include "base/pages.h"

#define FEWEST_BUCKETS (1 << 7)
#define MOST_BUCKETS (1 << 17)
#define GROWTH 4

static uint64_t salts[KEY_PLACES];

static void draw_salts(void)
{
	g_autoptr(GRand) random = g_rand_new();
	for (size_t i = 0; i < KEY_PLACES; i++) {
		salts[i] = (uint64_t)g_rand_int(random) << 32;
		salts[i] |= g_rand_int(random);
	}
}

const uint64_t *key_salts(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, draw_salts);
	return salts;
}

static struct key_cache with_buckets(uint32_t count)
{
	return (struct key_cache){ pages_alloc_zeroed(count * sizeof(struct key_bucket)),
				   .mask = count - 1 };
}

void key_cache_init(struct key_cache *cache)
{
	*cache = with_buckets(FEWEST_BUCKETS);
}

void key_cache_deinit(struct key_cache *cache)
{
	g_clear_pointer(&cache->buckets, g_free);
}

// A new bucket gets its keys from one old bucket, so none is lost.
static void grow(struct key_cache *cache)
{
	struct key_cache old = *cache;
	*cache = with_buckets(GROWTH * (old.mask + 1));
	for (const struct key_bucket *from = old.buckets; from <= old.buckets + old.mask; from++) {
		for (const struct key_slot *slot = from->ways; slot < from->ways + 2; slot++) {
			if (!slot->key.low)
				continue;
			struct key_slot *ways = key_cache_bucket(cache, slot->key)->ways;
			ways[ways[0].key.low != 0] = *slot;
		}
	}
	key_cache_deinit(&old);
}

void *key_cache_make_room(struct key_cache *cache, struct key key)
{
	if (cache->mask + 1 < MOST_BUCKETS && ++cache->stores > cache->mask)
		grow(cache);
	return key_cache_bucket(cache, key)->ways;
}
