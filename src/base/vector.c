#include "base/vector.h"

#include "base/pages.h"

void *vector_grow(void *items, size_t old_capacity, size_t capacity, size_t item_size)
{
	size_t size;
	if (!g_size_checked_mul(&size, capacity, item_size) || size < HUGE_PAGE_SIZE / 2)
		return g_realloc_n(items, capacity, item_size);
	void *moved = pages_alloc(MAX(size, HUGE_PAGE_SIZE));
	if (items)
		memcpy(moved, items, old_capacity * item_size);
	g_free(items);
	return moved;
}
