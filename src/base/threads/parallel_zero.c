#include "base/threads/parallel_zero.h"

#include <string.h>

#include "base/pages.h"

struct block {
	char *start;
	size_t size;
};

static void clear_page(void *context, size_t page, unsigned worker G_GNUC_UNUSED)
{
	const struct block *block = context;
	size_t offset = page * HUGE_PAGE_SIZE;
	memset(block->start + offset, 0, MIN(HUGE_PAGE_SIZE, block->size - offset));
}

void *parallel_alloc_zeroed(struct pool *pool, size_t size)
{
	struct block block = { pages_alloc(size), size };
	pool_for(pool, pool_task_count(size, HUGE_PAGE_SIZE), clear_page, &block);
	return block.start;
}
