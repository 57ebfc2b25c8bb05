#include "base/pages.h"

#include <string.h>
#include <sys/mman.h>

#include "base/scope.h"

void *pages_alloc(size_t size)
{
	size_t alignment = size < HUGE_PAGE_SIZE ? CACHE_LINE : HUGE_PAGE_SIZE;
	// Whole cache lines, so that two workers' blocks never share one.
	void *memory = g_aligned_alloc(size / CACHE_LINE + !!(size % CACHE_LINE) + !size,
				       CACHE_LINE, alignment);
	if (size >= HUGE_PAGE_SIZE)
		madvise(memory, size & ~(HUGE_PAGE_SIZE - 1), MADV_HUGEPAGE); // Only advice.
	return memory;
}

void *pages_alloc_zeroed(size_t size)
{
	return memset(pages_alloc(size), 0, size);
}
