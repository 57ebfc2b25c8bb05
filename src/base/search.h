// Binary search.
#pragma once

#include <stddef.h>

// The first `index` from `first` for which `is_before` is false, or `end` if there is none.
// `is_before` is an expression in `index`, true up to some point and false from there on.
#define PARTITION_POINT(index, first, end, is_before)                                              \
	({                                                                                         \
		size_t search_low = (first), search_high = (end);                                  \
		while (search_low < search_high) {                                                 \
			size_t(index) = search_low + (search_high - search_low) / 2;               \
			if (is_before)                                                             \
				search_low = (index) + 1;                                          \
			else                                                                       \
				search_high = (index);                                             \
		}                                                                                  \
		search_low;                                                                        \
	})
