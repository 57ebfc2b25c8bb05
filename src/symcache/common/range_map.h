// Address ranges, which may overlap, and the search for those that hold an address.
// Threads: one fills and finishes it; then any may search. A zeroed one is empty.
#pragma once

#include <stdint.h>

#include "base/vector.h"

#define RANGE_MAP_ABSENT UINT32_MAX

struct range {
	uint64_t start, end;
	uint32_t item;
	// How far back the nearest range is that ends later; 0 if none does. A search passes over
	// those between, so it takes a step for each level of nesting, however wide the levels are.
	uint32_t to_outer;
};

struct range_map {
	VECTOR(struct range) ranges;
};

void range_map_deinit(struct range_map *map);

static inline void range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint32_t item)
{
	*VECTOR_PUSH(&map->ranges) = (struct range){ .start = start, .end = end, .item = item };
}

// By start. Equal starts keep their order.
void range_map_sort(struct range_map *map);
// Sorts, and makes the map ready for searches.
void range_map_finish(struct range_map *map);

// These walk the ranges that hold `address`, from the last in order to the first, then give NULL.
const struct range *range_map_find(const struct range_map *map, uint64_t address);
const struct range *range_map_next(const struct range_map *map, const struct range *previous,
				   uint64_t address);

// Of the items at `address`; RANGE_MAP_ABSENT if there are none.
uint32_t range_map_lowest_item(const struct range_map *map, uint64_t address);
uint32_t range_map_highest_item(const struct range_map *map, uint64_t address);
// The first address above this one at which a range starts or ends; UINT64_MAX if there is none.
uint64_t range_map_next_edge(const struct range_map *map, uint64_t address);
