#include "profile/moment_reader.h"

#include <stdatomic.h>

#include "base/containers/hash_index.h"
#include "base/threads/parallel_zero.h"

#define ITEMS_PER_TASK 8192

struct numbering {
	const struct profile *profile;
	// From an entry's address to its index plus one. Unlike a hash_index, all workers can fill
	// it. The atomics order nothing: it is read only in a later loop.
	atomic_uint *slots;
	size_t mask;
	uint32_t *entry_of_number;
};

static void index_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct numbering *numbering = context;
	const struct profile *profile = numbering->profile;
	FOR_EACH_IN_TASK (i, task, ITEMS_PER_TASK, profile->entry_count) {
		size_t at = hash_u64((uintptr_t)profile->entries[i]);
		while (!atomic_compare_exchange_strong(&numbering->slots[at & numbering->mask],
						       &(unsigned){ 0 }, (unsigned)i + 1))
			at++;
	}
}

static uint32_t index_of(const struct numbering *numbering, const struct profile_entry *entry)
{
	for (size_t at = hash_u64((uintptr_t)entry);; at++) {
		uint32_t slot = numbering->slots[at & numbering->mask];
		if (!slot)
			return HASH_INDEX_ABSENT;
		if (numbering->profile->entries[slot - 1] == entry)
			return slot - 1;
	}
}

static void find_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct numbering *numbering = context;
	const struct profile *profile = numbering->profile;
	FOR_EACH_IN_TASK (i, task, ITEMS_PER_TASK, profile->moment_entry_count)
		numbering->entry_of_number[i] = index_of(numbering, profile->moment_entries[i]);
}

struct moment_reader moment_reader_create(struct pool *pool, const struct profile *profile)
{
	if (!profile->moments || !profile->entry_count)
		return (struct moment_reader){ 0 };
	size_t slot_count = (size_t)2 << g_bit_storage(profile->entry_count);
	struct numbering numbering = {
		.profile = profile,
		.slots = parallel_alloc_zeroed(pool, slot_count * sizeof(atomic_uint)),
		.mask = slot_count - 1,
		.entry_of_number = g_new(uint32_t, profile->moment_entry_count),
	};
	pool_for(pool, pool_task_count(profile->entry_count, ITEMS_PER_TASK), index_entries,
		 &numbering);
	pool_for(pool, pool_task_count(profile->moment_entry_count, ITEMS_PER_TASK), find_entries,
		 &numbering);
	g_free(numbering.slots);
	return (struct moment_reader){ profile->moments, moment_log_block_count(profile->moments),
				       numbering.entry_of_number };
}

void moment_reader_deinit(struct moment_reader *reader)
{
	g_free(reader->entry_of_number);
}

size_t moment_reader_read(const struct moment_reader *reader, size_t block,
			  struct moment ret[MOMENTS_PER_BLOCK])
{
	size_t count = moment_log_read(reader->log, block, MOMENTS_PER_BLOCK, ret), kept = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t entry = reader->entry_of_number[ret[i].number];
		ret[kept] = (struct moment){ ret[i].time, ret[i].period, entry };
		kept += entry != HASH_INDEX_ABSENT;
	}
	return kept;
}
