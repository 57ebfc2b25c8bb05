#include "symcache/common/range_map.h"

#include <stdbool.h>

#include "base/search.h"

#define DIGIT_BITS 8
#define DIGIT_MASK ((1U << DIGIT_BITS) - 1)

void range_map_deinit(struct range_map *map)
{
	g_free(map->ranges.items);
}

static void sort_by_digit(const struct range *from, struct range *to, size_t count, unsigned shift)
{
	size_t places[DIGIT_MASK + 2] = { 0 };
	for (size_t i = 0; i < count; i++)
		places[((from[i].start >> shift) & DIGIT_MASK) + 1]++;
	for (size_t digit = 1; digit <= DIGIT_MASK; digit++)
		places[digit] += places[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(from[i].start >> shift) & DIGIT_MASK]++] = from[i];
}

// A radix sort: the addresses of one binary differ in three or four bytes only.
void range_map_sort(struct range_map *map)
{
	struct range *ranges = map->ranges.items;
	size_t count = map->ranges.count;
	uint64_t varying_bits = 0;
	bool is_sorted = true;
	for (size_t i = 1; i < count; i++) {
		varying_bits |= ranges[i].start ^ ranges[0].start;
		is_sorted &= ranges[i - 1].start <= ranges[i].start;
	}
	if (is_sorted)
		return;

	struct range *spare = g_new(struct range, count);
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		if (!((varying_bits >> shift) & DIGIT_MASK))
			continue;
		struct range *sorted = spare;
		sort_by_digit(ranges, sorted, count, shift);
		spare = ranges;
		ranges = sorted;
	}
	g_free(spare);
	map->ranges.items = ranges;
	map->ranges.capacity = count;
}

// The last range before `after` that ends above `address`.
static const struct range *last_ending_above(const struct range_map *map, const struct range *after,
					     uint64_t address)
{
	if (after == map->ranges.items)
		return NULL;
	const struct range *range = after - 1;
	while (range->end <= address && range->to_outer)
		range -= range->to_outer;
	return range->end > address ? range : NULL;
}

void range_map_finish(struct range_map *map)
{
	range_map_sort(map);
	for (size_t i = 0; i < map->ranges.count; i++) {
		struct range *range = &map->ranges.items[i];
		const struct range *outer = last_ending_above(map, range, range->end);
		range->to_outer = outer ? (uint32_t)(range - outer) : 0;
	}
}

const struct range *range_map_next(const struct range_map *map, const struct range *previous,
				   uint64_t address)
{
	return last_ending_above(map, previous, address);
}

static size_t count_starting_by(const struct range_map *map, uint64_t address)
{
	return PARTITION_POINT(i, 0, map->ranges.count, map->ranges.items[i].start <= address);
}

const struct range *range_map_find(const struct range_map *map, uint64_t address)
{
	size_t count = count_starting_by(map, address);
	return count ? range_map_next(map, &map->ranges.items[count], address) : NULL;
}

uint32_t range_map_lowest_item(const struct range_map *map, uint64_t address)
{
	uint32_t item = RANGE_MAP_ABSENT;
	for (const struct range *range = range_map_find(map, address); range;
	     range = range_map_next(map, range, address))
		item = MIN(item, range->item);
	return item;
}

uint32_t range_map_highest_item(const struct range_map *map, uint64_t address)
{
	uint32_t item = RANGE_MAP_ABSENT;
	for (const struct range *range = range_map_find(map, address); range;
	     range = range_map_next(map, range, address))
		if (item == RANGE_MAP_ABSENT || range->item > item)
			item = range->item;
	return item;
}

uint64_t range_map_next_edge(const struct range_map *map, uint64_t address)
{
	size_t count = count_starting_by(map, address);
	uint64_t edge = count < map->ranges.count ? map->ranges.items[count].start : UINT64_MAX;
	if (!count)
		return edge;
	for (const struct range *range = &map->ranges.items[count];
	     (range = range_map_next(map, range, address));)
		edge = MIN(edge, range->end);
	return edge;
}
