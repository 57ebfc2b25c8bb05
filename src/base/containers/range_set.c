#include "base/containers/range_set.h"

#include <stdlib.h>

#include "base/scope.h"

void range_set_deinit(struct range_set *set)
{
	g_free(set->ranges.items);
}

void range_set_add(struct range_set *set, uint64_t first, uint64_t last)
{
	if (first <= last)
		*VECTOR_PUSH(&set->ranges) = (struct range_set_item){ first, last };
}

static int compare_starts(const void *left, const void *right)
{
	const struct range_set_item *a = left, *b = right;
	return COMPARE(a->first, b->first);
}

void range_set_seal(struct range_set *set)
{
	struct range_set_item *ranges = set->ranges.items;
	if (!set->ranges.count)
		return;
	qsort(ranges, set->ranges.count, sizeof(*ranges), compare_starts);
	size_t kept = 0;
	for (size_t i = 1; i < set->ranges.count; i++) {
		if (ranges[i].first > ranges[kept].last)
			ranges[++kept] = ranges[i];
		else
			ranges[kept].last = MAX(ranges[kept].last, ranges[i].last);
	}
	set->ranges.count = kept + 1;
}
