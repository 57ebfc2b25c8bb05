// The search among address ranges that overlap.
#include "symcache/common/range_map.h"

#include "support/test.h"

TEST_LOOP(a_search_finds_just_the_ranges_that_hold_the_address, 20)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(_i);
	struct range_map map = { 0 };
	for (uint32_t i = 0; i < 60; i++) {
		uint64_t start = g_rand_int_range(random, 0, 300);
		range_map_add(&map, start, start + g_rand_int_range(random, 0, i % 8 ? 12 : 200),
			      i);
	}
	range_map_finish(&map);
	for (uint64_t address = 0; address < 500; address++) {
		const struct range *found = range_map_find(&map, address);
		for (size_t i = map.ranges.count; i--;) {
			const struct range *range = &map.ranges.items[i];
			if (address < range->start || address >= range->end)
				continue;
			ck_assert_ptr_eq(found, range);
			found = range_map_next(&map, found, address);
		}
		ck_assert_ptr_null(found);
	}
	range_map_deinit(&map);
}

TEST(a_wide_range_is_one_step_from_each_that_it_holds)
{
	struct range_map map = { 0 };
	range_map_add(&map, 0, UINT64_MAX, 0);
	for (uint32_t i = 1; i <= 1000; i++)
		range_map_add(&map, 16 * (uint64_t)i, 16 * (uint64_t)i + 8, i);
	range_map_finish(&map);
	for (uint32_t i = 1; i <= 1000; i++)
		ck_assert_uint_eq(map.ranges.items[i].to_outer, i);
	ck_assert_uint_eq(range_map_find(&map, 16008)->item, 0);
	range_map_deinit(&map);
}
