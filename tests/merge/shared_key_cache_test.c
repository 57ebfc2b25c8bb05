#include "merge/shared_key_cache.h"

#include "support/test.h"

#define THREADS 4

static struct key key_of(uint64_t number)
{
	return key_of_sum(key_words(key_salts(), &number, 1));
}

// Small numbers that are much alike, as site ids are.
static struct shared_value value_of(uint64_t number)
{
	return (struct shared_value){ { number, number ^ 1 }, (uint32_t)number % 3 };
}

// Fails if it has another value.
static bool has(const struct shared_key_cache *cache, uint64_t number)
{
	struct shared_value found, wanted = value_of(number);
	if (!shared_key_cache_find(cache, key_of(number), &found))
		return false;
	if (memcmp(&found, &wanted, sizeof(found)) != 0)
		ck_abort_msg("%" G_GUINT64_FORMAT " has the value of another key", number);
	return true;
}

static void store(const struct shared_key_cache *cache, uint64_t number)
{
	shared_key_cache_store(cache, key_of(number), value_of(number));
}

TEST(a_full_shared_cache_still_takes_new_keys)
{
	struct shared_key_cache cache;
	shared_key_cache_init(&cache, 0);
	for (uint64_t number = 0; number < 2000; number++) {
		ck_assert(!has(&cache, number));
		store(&cache, number);
		ck_assert(has(&cache, number));
	}
	shared_key_cache_deinit(&cache);
}

TEST(a_shared_cache_keeps_most_of_the_keys_that_it_expects)
{
	struct shared_key_cache cache;
	shared_key_cache_init(&cache, 4096);
	unsigned kept = 0;
	for (uint64_t number = 0; number < 4096; number++)
		store(&cache, number);
	for (uint64_t number = 0; number < 4096; number++)
		kept += has(&cache, number);
	ck_assert_uint_gt(kept, 4096 * 3 / 4);
	shared_key_cache_deinit(&cache);
}

static struct shared_slot slot_with(const struct shared_key_cache *cache, uint64_t number)
{
	memset(cache->buckets, 0, sizeof(*cache->buckets));
	store(cache, number);
	return cache->buckets->ways[0];
}

TEST(a_slot_with_words_of_two_stores_gives_no_wrong_value)
{
	struct shared_bucket bucket;
	struct shared_key_cache cache = { &bucket, .salts = key_salts() };
	for (uint64_t number = 0; number < 100; number++) {
		struct shared_slot a = slot_with(&cache, number), b = slot_with(&cache, number + 1);
		for (unsigned of_b = 0; of_b < 16; of_b++) {
			bucket.ways[0] = (struct shared_slot){
				of_b & 1 ? b.check : a.check,
				of_b & 2 ? b.low_and_tag : a.low_and_tag,
				{ of_b & 4 ? b.words[0] : a.words[0],
				  of_b & 8 ? b.words[1] : a.words[1] },
			};
			ck_assert(has(&cache, number) == (of_b == 0));
			ck_assert(has(&cache, number + 1) == (of_b == 15));
		}
	}
}

static void *find_or_store(void *cache)
{
	size_t hits = 0;
	for (uint64_t turn = 0; turn < 100000; turn++) {
		uint64_t number = turn * turn % 7;
		if (has(cache, number))
			hits++;
		else
			store(cache, number);
	}
	return GSIZE_TO_POINTER(hits);
}

TEST(threads_that_fight_over_one_bucket_find_only_right_values)
{
	struct shared_bucket bucket = { 0 };
	struct shared_key_cache cache = { &bucket, .salts = key_salts() };
	GThread *threads[THREADS];
	for (size_t i = 0; i < THREADS; i++)
		threads[i] = g_thread_new(NULL, find_or_store, &cache);
	size_t hits = 0;
	for (size_t i = 0; i < THREADS; i++)
		hits += GPOINTER_TO_SIZE(g_thread_join(threads[i]));
	ck_assert_uint_gt(hits, 0);
}
