#include "merge/histogram_merge.h"

#include "base/prefetch.h"

// Enough to keep many workers busy, and for each part's table to stay in a core's cache.
#define PART_BITS 8
#define PART_COUNT (1 << PART_BITS)

// A histogram's item numbers, grouped by part.
struct grouping {
	uint32_t *items;
	uint32_t starts[PART_COUNT + 1];
};

struct part {
	struct histogram_item *items;
	size_t count;
	size_t first_entry; // In the profile.
};

// Each task writes only the grouping or the part of its index, and the items of that part.
struct merge {
	struct histogram *const *histograms;
	size_t count;
	struct grouping *groupings;
	struct part parts[PART_COUNT];
	struct profile *profile;
};

// The hash index uses the low bits.
static uint32_t part_of(struct histogram_item item)
{
	return item.hash >> (32 - PART_BITS);
}

static void group_items(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct merge *merge = context;
	struct histogram *histogram = merge->histograms[index];
	struct grouping *grouping = &merge->groupings[index];
	hash_index_deinit(&histogram->index);
	for (size_t i = 0; i < histogram->items.count; i++)
		grouping->starts[part_of(histogram->items.items[i])]++;
	for (size_t part = 0; part < PART_COUNT; part++)
		grouping->starts[part + 1] += grouping->starts[part];
	grouping->items = g_new(uint32_t, histogram->items.count);
	for (size_t i = histogram->items.count; i-- > 0;)
		grouping->items[--grouping->starts[part_of(histogram->items.items[i])]] =
			(uint32_t)i;
}

// Leaves `item` pointing at the entry that has its samples now.
static void merge_item(struct part *part, struct hash_index *index, struct histogram_item *item)
{
	struct histogram_key key = { part->items, item->entry };
	uint32_t found = hash_index_find(index, item->hash, histogram_key_matches, &key);
	if (found == HASH_INDEX_ABSENT) {
		part->items[hash_index_add(index, item->hash)] = *item;
		return;
	}
	struct profile_entry *sum = part->items[found].entry;
	sum->samples += item->entry->samples;
	sum->period += item->entry->period;
	item->entry = sum;
}

#define PREFETCH_DISTANCE 8

static void merge_part(void *context, size_t number, unsigned worker G_GNUC_UNUSED)
{
	struct merge *merge = context;
	struct part *part = &merge->parts[number];
	size_t most = 0;
	for (size_t i = 0; i < merge->count; i++)
		most += merge->groupings[i].starts[number + 1] - merge->groupings[i].starts[number];
	part->items = g_new(struct histogram_item, most);
	struct hash_index index;
	hash_index_init(&index, most);
	for (size_t i = 0; i < merge->count; i++) {
		const struct grouping *grouping = &merge->groupings[i];
		struct histogram_item *items = merge->histograms[i]->items.items;
		size_t end = grouping->starts[number + 1];
		for (size_t at = grouping->starts[number]; at < end; at++) {
			if (at + 2 * PREFETCH_DISTANCE < end)
				prefetch(&items[grouping->items[at + 2 * PREFETCH_DISTANCE]]);
			if (at + PREFETCH_DISTANCE < end)
				prefetch(items[grouping->items[at + PREFETCH_DISTANCE]].entry);
			if (items[grouping->items[at]].entry->samples)
				merge_item(part, &index, &items[grouping->items[at]]);
		}
	}
	part->count = index.count;
	hash_index_deinit(&index);
}

static void publish_entries(void *context, size_t number, unsigned worker G_GNUC_UNUSED)
{
	struct merge *merge = context;
	struct part *part = &merge->parts[number];
	for (size_t i = 0; i < part->count; i++)
		merge->profile->entries[part->first_entry + i] = part->items[i].entry;
	g_free(part->items);
}

static void publish_moments(const struct merge *merge)
{
	struct profile *profile = merge->profile;
	size_t count = 0;
	for (size_t i = 0; i < merge->count; i++)
		count += merge->histograms[i]->items.count;
	profile->moment_entries = ARENA_NEW(&profile->arena, const struct profile_entry *, count);
	for (size_t i = 0; i < merge->count; i++) {
		const struct histogram *histogram = merge->histograms[i];
		moment_writer_finish(histogram->moments, (uint32_t)profile->moment_entry_count);
		for (size_t item = 0; item < histogram->items.count; item++)
			profile->moment_entries[profile->moment_entry_count++] =
				histogram->items.items[item].entry;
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
	pool_for(pool, PART_COUNT, merge_part, &merge);

	for (size_t part = 0; part < PART_COUNT; part++) {
		merge.parts[part].first_entry = profile->entry_count;
		profile->entry_count += merge.parts[part].count;
	}
	profile->entries = ARENA_NEW(&profile->arena, struct profile_entry *, profile->entry_count);
	pool_for(pool, PART_COUNT, publish_entries, &merge);

	if (profile->moments)
		publish_moments(&merge);
	for (size_t i = 0; i < count; i++) {
		arena_adopt(&profile->arena, &histograms[i]->arena);
		g_free(groupings[i].items);
	}
}
