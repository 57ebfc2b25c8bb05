#include "profile/moment_reader.h"

#include "base/containers/hash_index.h"

struct entry_key {
	struct profile_entry *const *entries;
	const struct profile_entry *wanted;
};

static bool is_entry(const void *context, uint32_t item)
{
	const struct entry_key *key = context;
	return key->entries[item] == key->wanted;
}

struct numbering {
	const struct profile *profile;
	struct hash_index by_address;
	uint32_t *entry_of_number;
};

#define NUMBERS_PER_TASK 16384

static void find_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct numbering *numbering = context;
	const struct profile *profile = numbering->profile;
	FOR_EACH_IN_TASK (i, task, NUMBERS_PER_TASK, profile->moment_entry_count) {
		struct entry_key key = { profile->entries, profile->moment_entries[i] };
		numbering->entry_of_number[i] = hash_index_find(
			&numbering->by_address, hash_u64((uintptr_t)key.wanted), is_entry, &key);
	}
}

struct moment_reader moment_reader_create(struct pool *pool, const struct profile *profile)
{
	if (!profile->moments || !profile->entry_count)
		return (struct moment_reader){ 0 };
	struct numbering numbering = {
		.profile = profile,
		.entry_of_number = g_new(uint32_t, profile->moment_entry_count),
	};
	hash_index_init(&numbering.by_address, profile->entry_count);
	for (size_t i = 0; i < profile->entry_count; i++)
		hash_index_add(&numbering.by_address, hash_u64((uintptr_t)profile->entries[i]));
	pool_for(pool, pool_task_count(profile->moment_entry_count, NUMBERS_PER_TASK), find_entries,
		 &numbering);
	hash_index_deinit(&numbering.by_address);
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
