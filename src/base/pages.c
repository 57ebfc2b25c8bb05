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

void *pages_map(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		g_error("out of memory");
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

void pages_unmap(void *memory, size_t size)
{
	munmap(memory, size);
}
