// Reference counts that threads share. GLib's are out of line, where TSan cannot see them.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_size_t reference_count;

static inline void reference_take(reference_count *count)
{
	atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
}

// True for the last. Pairs with the other drops, so whoever frees has seen all earlier uses.
static inline bool reference_drop(reference_count *count)
{
	return atomic_fetch_sub_explicit(count, 1, memory_order_acq_rel) == 1;
}
