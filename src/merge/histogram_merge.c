#include "merge/histogram_merge.h"

#include "base/prefetch.h"

// Enough to keep many workers busy, and for each partition's table to stay in a core's cache.
#define PARTITION_BITS 8
#define PARTITION_COUNT (1 << PARTITION_BITS)

// A histogram's item numbers, grouped by partition.
struct grouping {
	uint32_t *items;
	uint32_t starts[PARTITION_COUNT + 1];
};

struct partition {
	struct entry_table entries; // It borrows them from the histograms.
	size_t first_entry;	    // In the profile.
};

// Each task writes only the grouping or the partition of its index, and the items of that
// partition.
struct merge {
	struct histogram *const *histograms;
	size_t count;
	struct grouping *groupings;
	struct partition partitions[PARTITION_COUNT];
	struct profile *profile;
};

// The hash index uses the low bits.
static uint32_t partition_of(struct hashed_entry item)
{
	return item.hash >> (32 - PARTITION_BITS);
}

static void group_items(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct merge *merge = context;
	struct histogram *histogram = merge->histograms[index];
	struct grouping *grouping = &merge->groupings[index];
	hash_index_deinit(&histogram->entries.index);
	for (size_t i = 0; i < histogram->entries.items.count; i++)
		grouping->starts[partition_of(histogram->entries.items.items[i])]++;
	for (size_t partition = 0; partition < PARTITION_COUNT; partition++)
		grouping->starts[partition + 1] += grouping->starts[partition];
	grouping->items = g_new(uint32_t, histogram->entries.items.count);
	for (size_t i = histogram->entries.items.count; i-- > 0;)
		grouping->items[--grouping->starts[partition_of(
			histogram->entries.items.items[i])]] = (uint32_t)i;
}

// Leaves `item` pointing at the entry that has its samples now.
static void merge_item(struct entry_table *sums, struct hashed_entry *item)
{
	uint32_t found = entry_table_add_to_equal(sums, item->entry, item->hash);
	if (found == HASH_INDEX_ABSENT)
		entry_table_append(sums, *item);
	else
		item->entry = sums->items.items[found].entry;
}

#define PREFETCH_DISTANCE 8

static void merge_partition(void *context, size_t number, unsigned worker G_GNUC_UNUSED)
{
	struct merge *merge = context;
	struct partition *partition = &merge->partitions[number];
	size_t most = 0;
	for (size_t i = 0; i < merge->count; i++)
		most += merge->groupings[i].starts[number + 1] - merge->groupings[i].starts[number];
	entry_table_init(&partition->entries, most);
	for (size_t i = 0; i < merge->count; i++) {
		const struct grouping *grouping = &merge->groupings[i];
		struct hashed_entry *items = merge->histograms[i]->entries.items.items;
		size_t end = grouping->starts[number + 1];
		for (size_t at = grouping->starts[number]; at < end; at++) {
			if (at + 2 * PREFETCH_DISTANCE < end)
				prefetch(&items[grouping->items[at + 2 * PREFETCH_DISTANCE]]);
			if (at + PREFETCH_DISTANCE < end)
				entry_prefetch(
					items[grouping->items[at + PREFETCH_DISTANCE]].entry);
			if (items[grouping->items[at]].entry->samples)
				merge_item(&partition->entries, &items[grouping->items[at]]);
		}
	}
	hash_index_deinit(&partition->entries.index);
}

static void publish_entries(void *context, size_t number, unsigned worker G_GNUC_UNUSED)
{
	struct merge *merge = context;
	struct partition *partition = &merge->partitions[number];
	for (size_t i = 0; i < partition->entries.items.count; i++)
		merge->profile->entries[partition->first_entry + i] =
			partition->entries.items.items[i].entry;
	entry_table_deinit(&partition->entries);
}

static void publish_moments(const struct merge *merge)
{
	struct profile *profile = merge->profile;
	size_t count = 0;
	for (size_t i = 0; i < merge->count; i++)
		count += merge->histograms[i]->entries.items.count;
	profile->moment_entries = ARENA_NEW(&profile->arena, const struct profile_entry *, count);
	for (size_t i = 0; i < merge->count; i++) {
		const struct histogram *histogram = merge->histograms[i];
		moment_writer_finish(histogram->moments, (uint32_t)profile->moment_entry_count);
		for (size_t item = 0; item < histogram->entries.items.count; item++)
			profile->moment_entries[profile->moment_entry_count++] =
				histogram->entries.items.items[item].entry;
	}
}

void histograms_merge(struct pool *pool, struct histogram *const *histograms, size_t count,
		      struct profile *profile)
{
	g_autofree struct grouping *groupings = g_new0(struct grouping, count);
	struct merge merge = {
		.histograms = histograms, .count = count, .groupings = groupings, .profile = profile
	};
	pool_for(pool, count, group_items, &merge);
	pool_for(pool, PARTITION_COUNT, merge_partition, &merge);

	for (size_t partition = 0; partition < PARTITION_COUNT; partition++) {
		merge.partitions[partition].first_entry = profile->entry_count;
		profile->entry_count += merge.partitions[partition].entries.items.count;
	}
	profile->entries = ARENA_NEW(&profile->arena, struct profile_entry *, profile->entry_count);
	pool_for(pool, PARTITION_COUNT, publish_entries, &merge);

	if (profile->moments)
		publish_moments(&merge);
	for (size_t i = 0; i < count; i++) {
		arena_adopt(&profile->arena, &histograms[i]->entries.arena);
		g_free(groupings[i].items);
	}
}
