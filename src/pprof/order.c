#include "pprof/order.h"

#include <string.h>

#include "base/threads/parallel_sort.h"

static int compare_texts(const char *a, const char *b)
{
	return a == b ? 0 : g_strcmp0(a, b);
}

static int compare_frames(const struct profile *profile, const struct profile_frame *a,
			  const struct profile_frame *b)
{
	const struct profile_function *f = &profile->functions[a->function],
				      *g = &profile->functions[b->function];
	return compare_texts(f->name, g->name) ?: COMPARE(f->offset, g->offset) ?:
		COMPARE(f->size, g->size) ?: COMPARE(f->is_inlined, g->is_inlined) ?:
		declaration_compare(f->declaration, g->declaration) ?:
		compare_texts(a->file, b->file) ?: COMPARE(a->line, b->line);
}

static int compare_locations(const void *left, const void *right, void *context)
{
	const struct profile *profile = context;
	const struct profile_location *a = &profile->locations[*(const uint32_t *)left],
				      *b = &profile->locations[*(const uint32_t *)right];
	if (a->module != b->module)
		return module_compare(a->module, b->module);
	int order = COMPARE(a->offset, b->offset) ?: COMPARE(a->frame_count, b->frame_count);
	for (uint32_t i = 0; !order && i < a->frame_count; i++)
		order = compare_frames(profile, &a->frames[i], &b->frames[i]);
	return order;
}

static int compare_label_sets(const void *left, const void *right, void *context)
{
	const struct profile *profile = context;
	const struct label_value *a = profile_label_set(profile, *(const uint32_t *)left),
				 *b = profile_label_set(profile, *(const uint32_t *)right);
	int order = 0;
	for (unsigned i = 0; !order && i < profile->columns.count; i++)
		order = COMPARE(a[i].number, b[i].number) ?: compare_texts(a[i].text, b[i].text);
	return order;
}

// From the outermost frame in, so that neighbours have much in common and pack well.
static int compare_stacks(const struct profile_entry *a, const struct profile_entry *b)
{
	uint32_t i = a->labels.depth, j = b->labels.depth;
	for (; i && j; i--, j--)
		if (a->stack[i - 1] != b->stack[j - 1])
			return COMPARE(a->stack[i - 1], b->stack[j - 1]);
	return COMPARE(i, j) ?: COMPARE(a->labels.leaf, b->labels.leaf);
}

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct profile *profile = context;
	const struct profile_entry *const *a = left, *const *b = right;
	const struct profile_labels *x = &(*a)->labels, *y = &(*b)->labels;
	return COMPARE(x->set, y->set) ?: COMPARE(x->event, y->event) ?:
		compare_texts(profile->texts[x->comm], profile->texts[y->comm]) ?:
		COMPARE(x->pid, y->pid) ?: COMPARE(x->tid, y->tid) ?: COMPARE(x->cpu, y->cpu) ?:
		COMPARE(x->cpumode, y->cpumode) ?: COMPARE(x->end, y->end) ?:
		compare_stacks(*a, *b);
}

// One of the profile's tables. `places` first marks the items in use, then says where they went.
struct table {
	void *items;
	size_t item_size;
	uint32_t *count, *places;
	sort_compare *compare;
};

static void sort_table(struct profile *profile, struct pool *pool, struct table table)
{
	g_autofree uint32_t *used = g_new(uint32_t, *table.count);
	uint32_t count = 0;
	for (uint32_t i = 0; i < *table.count; i++)
		if (table.places[i])
			used[count++] = i;
	parallel_sort(pool, used, count, sizeof(*used), table.compare, profile);
	g_autofree char *old = g_memdup2(table.items, *table.count * table.item_size);
	for (uint32_t i = 0; i < count; i++) {
		memcpy((char *)table.items + i * table.item_size, old + used[i] * table.item_size,
		       table.item_size);
		table.places[used[i]] = i;
	}
	*table.count = count;
}

void profile_put_in_order(struct profile *profile, struct pool *pool)
{
	g_autofree uint32_t *locations = g_new0(uint32_t, profile->location_count);
	g_autofree uint32_t *label_sets = g_new0(uint32_t, profile->label_set_count);
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct profile_entry *entry = profile->entries[i];
		label_sets[entry->labels.set] = locations[entry->labels.leaf] = true;
		for (uint32_t j = 0; j < entry->labels.depth; j++)
			locations[entry->stack[j]] = true;
	}
	sort_table(profile, pool,
		   (struct table){ profile->locations, sizeof(*profile->locations),
				   &profile->location_count, locations, compare_locations });
	sort_table(profile, pool,
		   (struct table){ profile->label_sets,
				   profile->columns.count * sizeof(struct label_value),
				   &profile->label_set_count, label_sets, compare_label_sets });
	for (size_t i = 0; i < profile->entry_count; i++) {
		struct profile_entry *entry = profile->entries[i];
		entry->labels.set = label_sets[entry->labels.set];
		entry->labels.leaf = locations[entry->labels.leaf];
		for (uint32_t j = 0; j < entry->labels.depth; j++)
			entry->stack[j] = locations[entry->stack[j]];
	}
	parallel_sort(pool, profile->entries, profile->entry_count, sizeof(*profile->entries),
		      compare_entries, profile);
}
