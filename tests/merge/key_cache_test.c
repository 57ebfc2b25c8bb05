#include "merge/key_cache.h"

#include "support/test.h"

static struct key key_of(const uint64_t *words, size_t count)
{
	return key_of_sum(key_words(key_salts(), words, count));
}

static bool are_equal(struct key a, struct key b)
{
	return a.high == b.high && a.low == b.low;
}

TEST(each_bit_and_place_of_a_word_counts_for_a_key)
{
	for (size_t count = 1; count < 10; count++) {
		uint64_t words[10] = { 0 };
		struct key blank = key_of(words, count), earlier = blank;
		for (unsigned bit = 0; bit < 64; bit++) {
			for (size_t place = 0; place < count; place++) {
				words[place] = (uint64_t)1 << bit;
				struct key key = key_of(words, count);
				ck_assert(!are_equal(key, blank) && !are_equal(key, earlier));
				words[place] = 0;
				earlier = key;
			}
		}
	}
}

TEST(a_key_keeps_its_slot_while_the_cache_grows)
{
	struct key_cache cache;
	key_cache_init(&cache);
	size_t first_size = key_cache_slot_count(&cache);
	g_autoptr(GArray) kept = g_array_new(false, false, sizeof(struct key));
	for (uint64_t word = 0; word < 10000; word++) {
		struct key key = key_of(&word, 1);
		ck_assert_ptr_null(key_cache_find(&cache, key));
		struct key_slot *ways = key_cache_make_room(&cache, key);
		struct key_slot *slot = &ways[ways[0].key.low != 0];
		if (slot->key.low)
			continue;
		*slot = (struct key_slot){ key, { (uint8_t)kept->len } };
		g_array_append_val(kept, key);
	}
	ck_assert_uint_gt(key_cache_slot_count(&cache), first_size);
	for (unsigned i = 0; i < kept->len; i++) {
		const struct key_slot *slot =
			key_cache_find(&cache, g_array_index(kept, struct key, i));
		ck_assert(slot && slot->value[0] == (uint8_t)i);
	}
	key_cache_deinit(&cache);
}
