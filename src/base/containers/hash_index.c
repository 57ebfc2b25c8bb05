#include "base/containers/hash_index.h"

#include <glib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pages.h"

#define MOST_SLOTS ((size_t)1 << 32)

void hash_index_init(struct hash_index *index, size_t expected_count)
{
	size_t size = 16;
	while (size < expected_count * 2)
		size *= 2;
	if (size > MOST_SLOTS)
		g_error("more than %zu distinct items in one table", MOST_SLOTS / 2);
	*index = (struct hash_index){
		.slots = pages_alloc_zeroed(size * sizeof(struct hash_slot)),
		.mask = (uint32_t)(size - 1),
	};
}

void hash_index_deinit(struct hash_index *index)
{
	g_clear_pointer(&index->slots, g_free);
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	uint32_t at = slot.hash & index->mask;
	while (index->slots[at].item_plus_one)
		at = (at + 1) & index->mask;
	index->slots[at] = slot;
}

static void grow(struct hash_index *index)
{
	struct hash_index old = *index;
	hash_index_init(index, (size_t)old.mask + 1);
	index->count = old.count;
	for (size_t at = 0; at <= old.mask; at++)
		if (old.slots[at].item_plus_one)
			place(index, old.slots[at]);
	hash_index_deinit(&old);
}

void hash_index_clear(struct hash_index *index)
{
	memset(index->slots, 0, ((size_t)index->mask + 1) * sizeof(*index->slots));
	index->count = 0;
}

uint32_t hash_index_add(struct hash_index *index, uint32_t hash)
{
	if (index->count > index->mask / 2)
		grow(index);
	place(index, (struct hash_slot){ .hash = hash, .item_plus_one = ++index->count });
	return index->count - 1;
}

uint64_t hash_bytes(const void *data, size_t size)
{
	return XXH3_64bits(data, size);
}
