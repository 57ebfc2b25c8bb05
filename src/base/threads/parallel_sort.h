// qsort_r() on the pool.
#pragma once

#include <stddef.h>

#include "base/threads/pool.h"

typedef int sort_compare(const void *a, const void *b, void *context);

// Items that compare equal end up in no particular order.
void parallel_sort(struct pool *pool, void *items, size_t count, size_t item_size,
		   sort_compare *compare, void *context);
