// Adds up equal entries: those with the same labels and stack. Workers' histograms, their merge and
// sums of profiles all go through it.
// Threads: one at a time.
#pragma once

#include "base/containers/hash_index.h"
#include "base/vector.h"
#include "profile/profile.h"

struct hashed_entry {
	struct profile_entry *entry;
	uint32_t hash;
};

struct entry_table {
	struct hash_index index;
	VECTOR(struct hashed_entry) items; // In the order that they came.
	struct arena arena;		   // Of the entries that it has copied.
};

void entry_table_init(struct entry_table *table, size_t expected_count);
void entry_table_deinit(struct entry_table *table);
// For an entry that the table lacks. It borrows the entry, and adds later ones to it.
uint32_t entry_table_append(struct entry_table *table, struct hashed_entry item);

_Static_assert(offsetof(struct profile_entry, stack) ==
		       offsetof(struct profile_entry, labels) + sizeof(struct profile_labels),
	       "labels and stack are hashed and compared as one run of bytes");

static inline size_t entry_key_size(const struct profile_entry *entry)
{
	return sizeof(entry->labels) + entry->labels.depth * sizeof(entry->stack[0]);
}

static inline uint32_t entry_hash(const struct profile_entry *entry)
{
	return (uint32_t)hash_bytes(&entry->labels, entry_key_size(entry));
}

// Enough to compare a short stack.
static inline void entry_prefetch(const struct profile_entry *entry)
{
	for (size_t line = 0; line < 3; line++)
		prefetch((const char *)entry + line * CACHE_LINE);
}

static inline bool entries_are_equal(const struct profile_entry *a, const struct profile_entry *b)
{
	return a->labels.depth == b->labels.depth &&
	       memcmp(&a->labels, &b->labels, entry_key_size(a)) == 0;
}

static inline void entry_add(struct profile_entry *sum, const struct profile_entry *entry)
{
	sum->samples += entry->samples;
	sum->period += entry->period;
	sum->largest = MAX(sum->largest, entry->largest);
}

struct entry_search {
	const struct hashed_entry *items;
	const struct profile_entry *wanted;
};

static inline bool entry_search_matches(const void *data, uint32_t item)
{
	const struct entry_search *search = data;
	return entries_are_equal(search->items[item].entry, search->wanted);
}

// Adds to the equal entry and gives its number, or HASH_INDEX_ABSENT if there is none.
static inline uint32_t entry_table_add_to_equal(struct entry_table *table,
						const struct profile_entry *entry, uint32_t hash)
{
	struct entry_search search = { table->items.items, entry };
	uint32_t item = hash_index_find(&table->index, hash, entry_search_matches, &search);
	if (item != HASH_INDEX_ABSENT)
		entry_add(table->items.items[item].entry, entry);
	return item;
}

// Adds to the equal entry, or else keeps a copy. Gives the number of either.
static inline uint32_t entry_table_add(struct entry_table *table, const struct profile_entry *entry,
				       uint32_t hash)
{
	uint32_t item = entry_table_add_to_equal(table, entry, hash);
	if (item != HASH_INDEX_ABSENT)
		return item;
	size_t size = offsetof(struct profile_entry, labels) + entry_key_size(entry);
	return entry_table_append(
		table, (struct hashed_entry){ arena_copy(&table->arena, entry, size), hash });
}
