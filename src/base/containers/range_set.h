// A set of numbers, given as ranges. A look-up takes logarithmic time.
// Threads: immutable once sealed.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/search.h"
#include "base/vector.h"

struct range_set_item {
	uint64_t first, last;
};

// A zeroed set is empty.
struct range_set {
	VECTOR(struct range_set_item) ranges; // Once sealed, rising and apart.
};

void range_set_deinit(struct range_set *set);
// Both ends are included. Ranges may overlap, and one that runs backwards is empty.
void range_set_add(struct range_set *set, uint64_t first, uint64_t last);
// Call once all ranges are added.
void range_set_seal(struct range_set *set);

static inline bool range_set_meets(const struct range_set *set, uint64_t first, uint64_t last)
{
	const struct range_set_item *ranges = set->ranges.items;
	size_t at = PARTITION_POINT(i, 0, set->ranges.count, ranges[i].last < first);
	return at < set->ranges.count && ranges[at].first <= last;
}

static inline bool range_set_holds(const struct range_set *set, uint64_t number)
{
	return range_set_meets(set, number, number);
}
