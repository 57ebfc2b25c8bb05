#include "merge/histogram_merge.h"

#include "base/prefetch.h"

// Enough to keep many workers busy, and for each partition's table to stay in a core's cache.
#define PARTITION_BITS 8
#define PARTITION_COUNT (1 << PARTITION_BITS)

// An item's hash and number.
struct member {
	uint32_t hash, item;
};

// What the merge keeps of one histogram.
struct grouping {
	struct member *members; // Grouped by partition.
	uint32_t starts[PARTITION_COUNT + 1];
	bool *is_merged;		 // By item: its samples have gone to an equal entry.
	size_t entry_count, first_entry; // In the profile.
};

// Each task writes only the grouping of its index, or the items of its partition.
struct merge {
	struct histogram *const *histograms;
	size_t count;
	struct grouping *groupings;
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
	struct entry_table *table = &merge->histograms[index]->entries;
	struct grouping *grouping = &merge->groupings[index];
	hash_index_deinit(&table->index);
	for (size_t i = 0; i < table->items.count; i++)
		grouping->starts[partition_of(table->items.items[i])]++;
	for (size_t partition = 0; partition < PARTITION_COUNT; partition++)
		grouping->starts[partition + 1] += grouping->starts[partition];
	grouping->members = g_new(struct member, table->items.count);
	grouping->is_merged = g_new0(bool, table->items.count);
	for (size_t i = table->items.count; i-- > 0;) {
		struct hashed_entry item = table->items.items[i];
		grouping->members[--grouping->starts[partition_of(item)]] =
			(struct member){ item.hash, (uint32_t)i };
	}
}

// An item, and the first one before it that has the same hash.
struct pair {
	struct hashed_entry *item;
	const struct hashed_entry *first;
	bool *is_merged;
};
typedef VECTOR(struct pair) pair_list;

static bool any_item(const void *key G_GNUC_UNUSED, uint32_t item G_GNUC_UNUSED)
{
	return true;
}

// Most entries have no equal, and their hashes tell so without a cache miss on them.
static pair_list pair_by_hash(const struct merge *merge, size_t partition)
{
	size_t most = 0;
	for (const struct grouping *at = merge->groupings; at < merge->groupings + merge->count;
	     at++)
		most += at->starts[partition + 1] - at->starts[partition];
	const struct hashed_entry **firsts = g_new(const struct hashed_entry *, most + 1);
	struct hash_index index;
	hash_index_init(&index, most);
	pair_list pairs = { 0 };
	for (size_t i = 0; i < merge->count; i++) {
		const struct grouping *grouping = &merge->groupings[i];
		for (size_t at = grouping->starts[partition]; at < grouping->starts[partition + 1];
		     at++) {
			struct member member = grouping->members[at];
			struct hashed_entry *item =
				&merge->histograms[i]->entries.items.items[member.item];
			uint32_t first = hash_index_find(&index, member.hash, any_item, NULL);
			if (first == HASH_INDEX_ABSENT)
				firsts[hash_index_add(&index, member.hash)] = item;
			else
				*VECTOR_PUSH(&pairs) =
					(struct pair){ item, firsts[first],
						       &grouping->is_merged[member.item] };
		}
	}
	hash_index_deinit(&index);
	g_free(firsts);
	return pairs;
}

#define PREFETCH_DISTANCE 8

static void prefetch_pairs(const pair_list *pairs, size_t at)
{
	const struct pair *later = &pairs->items[MIN(at + 2 * PREFETCH_DISTANCE, pairs->count - 1)];
	const struct pair *sooner = &pairs->items[MIN(at + PREFETCH_DISTANCE, pairs->count - 1)];
	prefetch(later->item);
	prefetch(later->first);
	entry_prefetch(sooner->item->entry);
	entry_prefetch(sooner->first->entry);
}

// Leaves each item pointing at the entry that has its samples now.
static void merge_partition(void *context, size_t number, unsigned worker G_GNUC_UNUSED)
{
	pair_list pairs = pair_by_hash(context, number);
	struct entry_table others; // Those that have no more than the hash of their first.
	entry_table_init(&others, 0);
	for (size_t at = 0; at < pairs.count; at++) {
		prefetch_pairs(&pairs, at);
		struct pair pair = pairs.items[at];
		struct profile_entry *sum = pair.first->entry;
		if (entries_are_equal(sum, pair.item->entry)) {
			entry_add(sum, pair.item->entry);
		} else {
			uint32_t other = entry_table_add_to_equal(&others, pair.item->entry,
								  pair.item->hash);
			if (other == HASH_INDEX_ABSENT) {
				entry_table_append(&others, *pair.item);
				continue;
			}
			sum = others.items.items[other].entry;
		}
		pair.item->entry = sum;
		*pair.is_merged = true;
	}
	entry_table_deinit(&others);
	g_free(pairs.items);
}

// Only an entry that is weighed later can be without samples.
static bool is_kept(const struct merge *merge, size_t index, size_t item)
{
	const struct histogram *histogram = merge->histograms[index];
	return !merge->groupings[index].is_merged[item] &&
	       (!histogram->is_weighed_later ||
		histogram->entries.items.items[item].entry->samples);
}

static void count_entries(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct merge *merge = context;
	size_t count = 0;
	for (size_t item = 0; item < merge->histograms[index]->entries.items.count; item++)
		count += is_kept(merge, index, item);
	merge->groupings[index].entry_count = count;
}

// In the order that they lie in memory, so that all later passes read it straight through.
static void publish_entries(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct merge *merge = context;
	const struct entry_table *table = &merge->histograms[index]->entries;
	struct grouping *grouping = &merge->groupings[index];
	struct profile_entry **next = merge->profile->entries + grouping->first_entry;
	for (size_t item = 0; item < table->items.count; item++)
		if (is_kept(merge, index, item))
			*next++ = table->items.items[item].entry;
	g_free(grouping->members);
	g_free(grouping->is_merged);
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
	pool_for(pool, count, count_entries, &merge);
	for (size_t i = 0; i < count; i++) {
		groupings[i].first_entry = profile->entry_count;
		profile->entry_count += groupings[i].entry_count;
	}
	profile->entries = ARENA_NEW(&profile->arena, struct profile_entry *, profile->entry_count);
	pool_for(pool, count, publish_entries, &merge);

	if (profile->moments)
		publish_moments(&merge);
	for (size_t i = 0; i < count; i++)
		arena_adopt(&profile->arena, &histograms[i]->entries.arena);
}
