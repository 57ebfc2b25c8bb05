// An arena: many small allocations that are freed together. A zeroed one is empty.
// Threads: one at a time.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct arena {
	uint8_t *free;
	size_t room;
	struct arena_block *blocks;
};

void arena_deinit(struct arena *arena);
// Moves all of `from`'s allocations into `arena`, leaving `from` empty.
void arena_adopt(struct arena *arena, struct arena *from);
void arena_grow(struct arena *arena, size_t at_least);

// Uninitialised, and aligned to 8 bytes.
static inline void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (size >= arena->room)
		arena_grow(arena, size);
	void *memory = arena->free;
	arena->free += size;
	arena->room -= size;
	return memory;
}

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

void *arena_copy(struct arena *arena, const void *data, size_t size);
const char *arena_strdup(struct arena *arena, const char *text);
