// A radix sort from the first frame on, which leaves a bundle for each range that it splits.
#include "profile/rows/bundles.h"

#include "base/pages.h"
#include "profile/entry_table.h"
#include "profile/rows/stand_ins.h"

// Entries of one root fall into one bin, so most end up in one batch.
#define BINS 4096
#define NO_BIN BINS
#define PREFETCH_DISTANCE 8

struct item {
	const struct profile_entry *entry;
	uint32_t depth;	 // Of the entry's stack.
	uint32_t branch; // Which one it takes at the fork at hand.
};

struct sorter {
	_Alignas(CACHE_LINE) struct bundles *bundles;
	const struct profile *profile;
	const uint32_t *stand_ins;
	bool has_latency;
	uint32_t end_mark, next_bundle;
	uint32_t *branch_by_location; // 0 unless a fork is being made; else 1 more than the number.
	struct arena arena;
	uint32_t location_by_branch[BUNDLE_BATCH];
	struct item items[BUNDLE_BATCH], spare[BUNDLE_BATCH];
	uint16_t next_places[BUNDLE_BATCH]; // In `spare`, by branch.
	struct bundle_root roots[BUNDLE_BATCH];
};

struct bundling {
	struct bundles *bundles;
	const struct row_identities *identities;
	const uint32_t *stand_ins;
	uint16_t *bins;	 // By entry.
	uint32_t *order; // Of entries, bin after bin.
	size_t count;
	struct sorter **sorters; // By worker; NULL until it has a task.
};

// The one past the profile's last stands for the end of the stack.
static inline uint32_t location_at(const struct sorter *sorter, const struct item *item,
				   uint32_t level)
{
	if (level == item->depth)
		return sorter->end_mark;
	uint32_t at = sorter->bundles->is_outermost_first ? item->depth - 1 - level : level;
	return sorter->stand_ins[item->entry->stack[at]];
}

// The first level from `level` on at which they differ, or have all ended.
static uint32_t end_of_agreement(const struct sorter *sorter, const struct item *items,
				 uint32_t count, uint32_t level)
{
	if (count == 1)
		return items->depth;
	for (; level < items->depth; level++) {
		uint32_t first = location_at(sorter, items, level);
		for (uint32_t i = 1; i < count; i++)
			if (location_at(sorter, &items[i], level) != first)
				return level;
	}
	return level;
}

// Returns the number of branches.
static uint32_t choose_branches(struct sorter *sorter, struct item *items, uint32_t count,
				uint32_t level)
{
	uint32_t branch_count = 0;
	for (struct item *item = items; item < items + count; item++) {
		uint32_t location = location_at(sorter, item, level);
		if (!sorter->branch_by_location[location]) {
			sorter->location_by_branch[branch_count++] = location;
			sorter->branch_by_location[location] = branch_count;
		}
		item->branch = sorter->branch_by_location[location] - 1;
	}
	for (uint32_t i = 0; i < branch_count; i++)
		sorter->branch_by_location[sorter->location_by_branch[i]] = 0;
	return branch_count;
}

// Begins a bundle for each branch, with its number of items, and sorts the items by those. Returns
// the first.
static uint32_t add_branches(struct sorter *sorter, struct item *items, uint32_t count,
			     uint32_t branch_count)
{
	uint32_t first = sorter->next_bundle;
	sorter->next_bundle += branch_count;
	struct bundle *branches = &sorter->bundles->all[first];
	memset(branches, 0, branch_count * sizeof(*branches));
	for (uint32_t i = 0; i < count; i++)
		branches[items[i].branch].entry_count++;
	uint16_t *next = sorter->next_places;
	for (uint32_t i = 0, place = 0; i < branch_count; place += branches[i++].entry_count)
		next[i] = (uint16_t)place;
	for (uint32_t i = 0; i < count; i++)
		sorter->spare[next[items[i].branch]++] = items[i];
	memcpy(items, sorter->spare, count * sizeof(*items));
	return first;
}

// They are copied, as stacks lie all over memory.
static void set_frames(struct sorter *sorter, struct bundle *bundle, const struct item *item,
		       uint32_t level, uint32_t end)
{
	const uint32_t *from = item->entry->stack +
			       (sorter->bundles->is_outermost_first ? item->depth - end : level);
	uint32_t count = end - level, *to = bundle->few_frames;
	if (count > G_N_ELEMENTS(bundle->few_frames))
		bundle->many_frames = to = ARENA_NEW(&sorter->arena, uint32_t, count);
	for (uint32_t i = 0; i < count; i++)
		to[i] = sorter->stand_ins[from[i]];
	bundle->frame_count = (uint16_t)count;
}

static void fill_leaf(const struct sorter *sorter, struct bundle *leaf, const struct item *items,
		      uint32_t count)
{
	for (const struct item *item = items; item < items + count; item++) {
		const struct profile_entry *entry = item->entry;
		leaf->samples += entry->samples;
		leaf->period += entry->period;
		leaf->largest = MAX(leaf->largest, entry->largest);
		leaf->latency +=
			sorter->has_latency ? profile_entry_latency(sorter->profile, entry) : 0;
	}
	leaf->entry_count = 1;
}

// Its items agree on all frames before `level`. Returns their number.
static uint32_t fill_bundle(struct sorter *sorter, struct bundle *bundle, struct item *items,
			    uint32_t level)
{
	uint32_t count = bundle->entry_count, end = end_of_agreement(sorter, items, count, level);
	set_frames(sorter, bundle, items, level, end);
	uint32_t branch_count = count > 1 ? choose_branches(sorter, items, count, end) : 1;
	if (branch_count == 1) {
		fill_leaf(sorter, bundle, items, count);
		return count;
	}
	bundle->first_branch = add_branches(sorter, items, count, branch_count);
	bundle->entry_count = 0;
	struct bundle *branches = &sorter->bundles->all[bundle->first_branch];
	for (struct bundle *branch = branches; branch < branches + branch_count; branch++) {
		items += fill_bundle(sorter, branch, items, end);
		bundle->samples += branch->samples;
		bundle->period += branch->period;
		bundle->latency += branch->latency;
		bundle->largest = MAX(bundle->largest, branch->largest);
		bundle->entry_count += branch->entry_count;
	}
	return count;
}

static struct bundle_root root_of(const struct row_identities *identities, size_t index)
{
	const struct profile_entry *entry = identities->sites.profile->entries[index];
	return (struct bundle_root){ .event = entry->labels.event,
				     .entry_class = identities->of_entry[index],
				     .self_class = self_class(&identities->sites, entry) };
}

static uint32_t hash_root(const struct bundle_root *root)
{
	return hash_u64(hash_u64(row_identity(root->entry_class, root->self_class)) + root->event);
}

struct root_probe {
	const struct bundle_root *known, *wanted;
};

static bool is_wanted_root(const void *key, uint32_t item)
{
	const struct root_probe *probe = key;
	const struct bundle_root *a = &probe->known[item], *b = probe->wanted;
	return a->event == b->event && a->entry_class == b->entry_class &&
	       a->self_class == b->self_class;
}

// Makes the items, whose branches are their roots. Returns the number of roots.
static uint32_t choose_roots(struct sorter *sorter, const struct row_identities *identities,
			     const uint32_t *order, uint32_t count)
{
	struct profile_entry *const *entries = sorter->profile->entries;
	struct hash_index index;
	hash_index_init(&index, count);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t later = order[MIN(i + 2 * PREFETCH_DISTANCE, count - 1)];
		prefetch(&entries[later]);
		prefetch(&identities->of_entry[later]);
		entry_prefetch(entries[order[MIN(i + PREFETCH_DISTANCE, count - 1)]]);
		struct bundle_root root = root_of(identities, order[i]);
		uint32_t hash = hash_u64(hash_root(&root)); // Those of a bin have bits in common.
		uint32_t number = hash_index_find(&index, hash, is_wanted_root,
						  &(struct root_probe){ sorter->roots, &root });
		if (number == HASH_INDEX_ABSENT) {
			number = hash_index_add(&index, hash);
			sorter->roots[number] = root;
		}
		const struct profile_entry *entry = entries[order[i]];
		sorter->items[i] = (struct item){ entry, entry->labels.depth, number };
	}
	uint32_t root_count = index.count;
	hash_index_deinit(&index);
	return root_count;
}

static struct sorter *sorter_create(struct bundles *bundles, const uint32_t *stand_ins)
{
	struct sorter *sorter = pages_alloc(sizeof(*sorter));
	sorter->bundles = bundles;
	sorter->profile = bundles->sites->profile;
	sorter->has_latency = profile_has(sorter->profile, DIMENSION(PARALLELISM));
	sorter->stand_ins = stand_ins;
	sorter->end_mark = sorter->profile->location_count;
	sorter->branch_by_location = g_new0(uint32_t, (size_t)sorter->end_mark + 1);
	sorter->arena = (struct arena){ 0 };
	return sorter;
}

static void sorter_destroy(struct sorter *sorter)
{
	arena_adopt(&sorter->bundles->arena, &sorter->arena);
	g_free(sorter->branch_by_location);
	g_free(sorter);
}

static void bundle_batch(void *context, size_t batch, unsigned worker)
{
	const struct bundling *bundling = context;
	struct bundles *bundles = bundling->bundles;
	struct sorter *sorter = bundling->sorters[worker] =
		bundling->sorters[worker] ?: sorter_create(bundles, bundling->stand_ins);
	size_t first = batch * BUNDLE_BATCH;
	uint32_t count = (uint32_t)MIN(bundling->count - first, BUNDLE_BATCH);
	uint32_t root_count =
		choose_roots(sorter, bundling->identities, bundling->order + first, count);
	sorter->next_bundle = (uint32_t)(2 * first); // Each fork has two branches or more.
	uint32_t bundle = add_branches(sorter, sorter->items, count, root_count);
	for (uint32_t i = 0, done = 0; i < root_count; i++) {
		sorter->roots[i].bundle = bundle + i;
		done += fill_bundle(sorter, &bundles->all[bundle + i], sorter->items + done, 0);
	}
	bundles->batches[batch] = (struct bundle_batch){
		arena_copy(&sorter->arena, sorter->roots, root_count * sizeof(*sorter->roots)),
		root_count,
	};
}

static void choose_bins(void *context, size_t batch, G_GNUC_UNUSED unsigned worker)
{
	const struct bundling *bundling = context;
	const struct profile *profile = bundling->identities->sites.profile;
	FOR_EACH_IN_TASK (index, batch, ENTRY_BATCH, profile->entry_count) {
		prefetch_entries(profile, index, false);
		struct bundle_root root = root_of(bundling->identities, index);
		bool counts = root.entry_class != NO_CLASS && profile->entries[index]->labels.depth;
		bundling->bins[index] = counts ? hash_root(&root) % BINS : NO_BIN;
	}
}

static void order_by_bins(struct bundling *bundling, size_t entry_count)
{
	uint32_t next[BINS + 2] = { 0 };
	for (size_t i = 0; i < entry_count; i++)
		next[bundling->bins[i] + 1]++;
	for (size_t bin = 1; bin <= BINS; bin++)
		next[bin] += next[bin - 1];
	bundling->count = next[NO_BIN];
	for (size_t i = 0; i < entry_count; i++)
		bundling->order[next[bundling->bins[i]]++] = (uint32_t)i;
}

struct bundles *bundles_create(struct pool *pool, const struct row_identities *identities,
			       bool is_outermost_first, bool by_function)
{
	size_t entry_count = identities->sites.profile->entry_count;
	struct bundles *bundles = g_new(struct bundles, 1);
	*bundles = (struct bundles){ &identities->sites, is_outermost_first,
				     .by_function = by_function };
	g_autofree uint32_t *stand_ins =
		stand_ins_create(pool, identities->sites.profile, by_function);
	g_autofree uint16_t *bins = g_new(uint16_t, entry_count);
	g_autofree uint32_t *order = g_new(uint32_t, entry_count);
	g_autofree struct sorter **sorters = g_new0(struct sorter *, pool_size(pool));
	struct bundling bundling = {
		bundles, identities, stand_ins, bins, order, .sorters = sorters
	};
	pool_for(pool, pool_task_count(entry_count, ENTRY_BATCH), choose_bins, &bundling);
	order_by_bins(&bundling, entry_count);

	bundles->all = ARENA_NEW(&bundles->arena, struct bundle, 2 * bundling.count);
	bundles->batch_count = pool_task_count(bundling.count, BUNDLE_BATCH);
	bundles->batches = ARENA_NEW(&bundles->arena, struct bundle_batch, bundles->batch_count);
	pool_for(pool, bundles->batch_count, bundle_batch, &bundling);
	for (unsigned worker = 0; worker < pool_size(pool); worker++)
		g_clear_pointer(&sorters[worker], sorter_destroy);
	return bundles;
}

void bundles_destroy(struct bundles *bundles)
{
	arena_deinit(&bundles->arena);
	g_free(bundles);
}
