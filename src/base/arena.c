#include "base/arena.h"

#include <glib.h>
#include <string.h>

#include "base/pages.h"

#define FIRST_BLOCK_SIZE 4096

// Apart from its memory, so that the workers who fill a large one take its page faults.
struct arena_block {
	struct arena_block *next;
	void *memory;
	size_t size;
};

void arena_deinit(struct arena *arena)
{
	for (struct arena_block *block = arena->blocks, *next; block; block = next) {
		next = block->next;
		g_free(block->memory);
		g_free(block);
	}
	*arena = (struct arena){ 0 };
}

void arena_adopt(struct arena *arena, struct arena *from)
{
	struct arena_block **last = &from->blocks;
	while (*last)
		last = &(*last)->next;
	*last = arena->blocks;
	arena->blocks = from->blocks;
	*from = (struct arena){ 0 };
}

void arena_grow(struct arena *arena, size_t at_least)
{
	size_t size =
		arena->blocks ? MIN(arena->blocks->size * 4, HUGE_PAGE_SIZE) : FIRST_BLOCK_SIZE;
	size = MAX(size, at_least);
	struct arena_block *block = g_new(struct arena_block, 1);
	*block = (struct arena_block){ arena->blocks, pages_alloc(size), size };
	arena->blocks = block;
	arena->free = block->memory;
	arena->room = size;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_alloc(arena, size);
	return size ? memcpy(copy, data, size) : copy;
}

const char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}
