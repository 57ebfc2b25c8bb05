// The hash table of the hot paths. It holds no keys: it finds an item's number, and the caller
// keeps the items in an array, numbered from 0 in the order that they were added. Threads: one at a
// time; any number may search one that no longer changes.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/prefetch.h"

#define HASH_INDEX_ABSENT UINT32_MAX

struct hash_slot {
	uint32_t hash;
	uint32_t item_plus_one; // 0 in a free slot.
};

struct hash_index {
	struct hash_slot *slots; // Open addressing, at most half full.
	uint32_t mask, count;
};

void hash_index_init(struct hash_index *index, size_t expected_count);
void hash_index_deinit(struct hash_index *index);
// It keeps its room.
void hash_index_clear(struct hash_index *index);
// Gives the next number to an item that is not in the index yet.
uint32_t hash_index_add(struct hash_index *index, uint32_t hash);

// Always inlined, so that `matches` is too.
__attribute__((always_inline)) static inline uint32_t
hash_index_find(const struct hash_index *index, uint32_t hash,
		bool (*matches)(const void *key, uint32_t item), const void *key)
{
	for (uint32_t at = hash & index->mask;; at = (at + 1) & index->mask) {
		struct hash_slot slot = index->slots[at];
		if (!slot.item_plus_one)
			return HASH_INDEX_ABSENT;
		if (slot.hash == hash && matches(key, slot.item_plus_one - 1))
			return slot.item_plus_one - 1;
	}
}

static inline void hash_index_prefetch(const struct hash_index *index, uint32_t hash)
{
	prefetch(&index->slots[hash & index->mask]);
}

static inline uint32_t hash_u64(uint64_t value)
{
	return (uint32_t)(((value ^ (value >> 32)) * 0x9e3779b97f4a7c15) >> 32);
}

uint64_t hash_bytes(const void *data, size_t size);
