#include "profile/rows/rows.h"

#include <linux/perf_event.h>

#include "base/containers/hash_index.h"
#include "base/pages.h"
#include "base/threads/parallel_sort.h"
#include "base/vector.h"
#include "profile/rows/field_keys.h"
#include "profile/rows/visits.h"

// Weights by identity. Each worker fills one, and then each partition of the identities.
struct weight_table {
	_Alignas(CACHE_LINE) struct hash_index index;
	VECTOR(uint64_t) identities;
	VECTOR(struct row_weight) weights; // `width` for each identity.
	unsigned width;

	struct visits visits;	 // Of a worker.
	struct row_weight *sums; // Of a worker.
	struct row *rows;	 // Of a partition.
	struct arena arena;
};

struct grouping {
	struct row_table *table;
	struct weight_table *workers, *partitions;
	unsigned worker_count;
};

static bool is_of_code(const struct sort_key *key)
{
	return key->kind == KEY_OF_FUNCTION || key->kind == KEY_OF_SITE;
}

static bool values_of_entry(const void *context, size_t index, struct key_value *values)
{
	const struct row_table *table = context;
	const struct row_query *query = &table->query;
	const struct profile_entry *entry = table->profile->entries[index];
	prefetch_entries(table->profile, index, false);
	if (entry->labels.event - query->event >= query->event_count ||
	    (query->admits && !query->admits(query->context, entry)))
		return false;
	struct key_source source = { table->profile, &query->settings, .entry = entry };
	for (unsigned i = 0; i < query->keys.count; i++)
		if (query->keys.keys[i]->kind == KEY_OF_ENTRY)
			*values++ = sort_key_value(query->keys.keys[i], &source);
	return true;
}

static void values_of_site(const void *context, const struct code_site *site,
			   struct key_value *values)
{
	const struct row_table *table = context;
	const struct row_query *query = &table->query;
	struct key_source source = { table->profile, &query->settings, .site = *site };
	for (unsigned i = 0; i < query->keys.count; i++)
		if (is_of_code(query->keys.keys[i]))
			*values++ = sort_key_value(query->keys.keys[i], &source);
}

static void identify(struct pool *pool, struct row_table *table)
{
	unsigned of_kind[KEY_COUNT + 1] = { 0 };
	for (unsigned i = 0; i < table->query.keys.count; i++)
		of_kind[table->query.keys.keys[i]->kind]++;
	table->identities = ARENA_NEW(&table->arena, struct row_identities, 1);
	*table->identities = (struct row_identities){
		.of_entry = classify_items(pool, table->profile->entry_count, of_kind[KEY_OF_ENTRY],
					   values_of_entry, table),
		.sites = { .profile = table->profile,
			   .by_function = !of_kind[KEY_OF_SITE],
			   .self_is_inline = table->query.self_is_inline },
	};
	site_classes_fill(&table->identities->sites, pool,
			  of_kind[KEY_OF_FUNCTION] + of_kind[KEY_OF_SITE], values_of_site, table);
}

static struct weight_table *weight_tables_create(unsigned count, unsigned width)
{
	struct weight_table *all = pages_alloc_zeroed(count * sizeof(*all));
	for (struct weight_table *counted = all; counted < all + count; counted++) {
		hash_index_init(&counted->index, 0);
		counted->width = width;
		counted->sums = pages_alloc_zeroed(width * sizeof(struct row_weight));
	}
	return all;
}

static void weight_tables_destroy(struct weight_table *all, unsigned count)
{
	for (struct weight_table *counted = all; counted < all + count; counted++) {
		hash_index_deinit(&counted->index);
		g_free(counted->identities.items);
		g_free(counted->weights.items);
		visits_deinit(&counted->visits);
		g_free(counted->sums);
		g_free(counted->rows);
	}
	g_free(all);
}

static uint32_t add_identity(struct weight_table *counted, uint64_t identity)
{
	*VECTOR_PUSH(&counted->identities) = identity;
	for (unsigned i = 0; i < counted->width; i++)
		*VECTOR_PUSH(&counted->weights) = (struct row_weight){ 0 };
	return hash_index_add(&counted->index, hash_u64(identity));
}

static inline struct row_weight *weights_for(struct weight_table *counted, uint64_t identity)
{
	uint32_t found = find_identity(&counted->index, counted->identities.items, identity);
	if (G_UNLIKELY(found == HASH_INDEX_ABSENT))
		found = add_identity(counted, identity);
	return &counted->weights.items[(size_t)found * counted->width];
}

static void add_weight(struct row_weight *sum, const struct row_weight *weight)
{
	sum->self_samples += weight->self_samples;
	sum->self_period += weight->self_period;
	sum->total_samples += weight->total_samples;
	sum->total_period += weight->total_period;
	sum->self_latency += weight->self_latency;
	sum->total_latency += weight->total_latency;
	sum->largest = MAX(sum->largest, weight->largest);
	for (unsigned level = 0; level < LEVEL_COUNT; level++)
		sum->level_period[level] += weight->level_period[level];
}

static struct row_weight weight_of(const struct profile_entry *entry, uint64_t latency)
{
	uint64_t period = entry->period;
	unsigned mode = entry->labels.cpumode;
	return (struct row_weight){
		entry->samples,
		period,
		entry->samples,
		period,
		entry->largest,
		.level_period[LEVEL_SYSTEM] = mode == PERF_RECORD_MISC_KERNEL ? period : 0,
		.level_period[LEVEL_USER] = mode == PERF_RECORD_MISC_USER ? period : 0,
		.level_period[LEVEL_GUEST_SYSTEM] =
			mode == PERF_RECORD_MISC_GUEST_KERNEL ? period : 0,
		.level_period[LEVEL_GUEST_USER] = mode == PERF_RECORD_MISC_GUEST_USER ? period : 0,
		.self_latency = latency,
		.total_latency = latency,
	};
}

static void count_batch(void *context, size_t batch, unsigned worker)
{
	const struct grouping *grouping = context;
	const struct row_table *table = grouping->table;
	const struct site_classes *sites = &table->identities->sites;
	struct weight_table *counted = &grouping->workers[worker];
	bool has_latency = profile_has(table->profile, DIMENSION(PARALLELISM));
	FOR_EACH_IN_TASK (index, batch, ENTRY_BATCH, table->profile->entry_count) {
		prefetch_entries(table->profile, index, false);
		uint32_t class = table->identities->of_entry[index];
		if (class == NO_CLASS)
			continue;
		const struct profile_entry *entry = table->profile->entries[index];
		uint32_t event = entry->labels.event - table->query.event;
		uint32_t self = self_class(sites, entry);
		uint64_t latency = has_latency ? profile_entry_latency(table->profile, entry) : 0;
		struct row_weight weight = weight_of(entry, latency);
		add_weight(&counted->sums[event], &weight);
		add_weight(&weights_for(counted, row_identity(class, self))[event], &weight);
	}
}

struct credit {
	struct weight_table *counted;
	const struct bundle *bundles;
	uint32_t entry_class, event;
};

static void credit_caller(void *context, uint32_t class, uint32_t number,
			  G_GNUC_UNUSED uint32_t frame)
{
	const struct credit *credit = context;
	const struct bundle *bundle = &credit->bundles[number];
	struct row_weight *weight = &weights_for(
		credit->counted, row_identity(credit->entry_class, class))[credit->event];
	weight->total_samples += bundle->samples;
	weight->total_period += bundle->period;
	weight->total_latency += bundle->latency;
	weight->largest = MAX(weight->largest, bundle->largest);
}

static void credit_callers(void *context, size_t number, unsigned worker)
{
	const struct grouping *grouping = context;
	const struct bundles *bundles = grouping->table->identities->bundles;
	const struct bundle_batch *batch = &bundles->batches[number];
	struct weight_table *counted = &grouping->workers[worker];
	for (const struct bundle_root *root = batch->roots; root < batch->roots + batch->root_count;
	     root++) {
		struct credit credit = { counted, bundles->all, root->entry_class,
					 root->event - grouping->table->query.event };
		visit_classes(&counted->visits, bundles, root, root->self_class, credit_caller,
			      &credit);
	}
}

static struct row make_row(const struct row_table *table, uint64_t identity,
			   const struct row_weight *weights, struct arena *arena)
{
	const struct row_query *query = &table->query;
	struct key_source source = {
		table->profile,
		&query->settings,
		table->profile->entries[identity >> 32],
		site_classes_example(&table->identities->sites, (uint32_t)identity),
	};
	struct key_value *values = ARENA_NEW(arena, struct key_value, query->keys.count);
	for (unsigned i = 0; i < query->keys.count; i++) {
		const struct sort_key *key = query->keys.keys[i];
		values[i] = sort_key_is_measure(key) ? (struct key_value){ 0 }
						     : sort_key_value(key, &source);
	}
	return (struct row){ arena_copy(arena, weights, query->event_count * sizeof(*weights)),
			     values, source.entry, source.site, identity };
}

static void merge_partition(void *context, size_t partition, G_GNUC_UNUSED unsigned worker)
{
	const struct grouping *grouping = context;
	struct weight_table *merged = &grouping->partitions[partition];
	unsigned width = merged->width;
	for (unsigned from = 0; from < grouping->worker_count; from++) {
		const struct weight_table *counted = &grouping->workers[from];
		for (size_t i = 0; i < counted->identities.count; i++) {
			uint64_t identity = counted->identities.items[i];
			if (partition_of(hash_u64(identity)) != partition)
				continue;
			struct row_weight *sums = weights_for(merged, identity);
			for (unsigned event = 0; event < width; event++)
				add_weight(&sums[event],
					   &counted->weights.items[i * width + event]);
		}
	}
	merged->rows = g_new(struct row, merged->identities.count);
	for (size_t i = 0; i < merged->identities.count; i++)
		merged->rows[i] = make_row(grouping->table, merged->identities.items[i],
					   &merged->weights.items[i * width], &merged->arena);
}

static int compare_measures(const struct row *a, const struct row *b, const struct sort_key *key,
			    const struct row_query *query)
{
	unsigned first = query->ranking_event;
	int order = first && first < query->event_count
			    ? COMPARE(sort_key_measure(key, &b->weights[first]),
				      sort_key_measure(key, &a->weights[first]))
			    : 0;
	for (unsigned i = 0; i < query->event_count && !order; i++)
		order = COMPARE(sort_key_measure(key, &b->weights[i]),
				sort_key_measure(key, &a->weights[i]));
	return order;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	static const struct sort_key total = { .measure =
						       offsetof(struct row_weight, total_period) },
				     self = { .measure = offsetof(struct row_weight, self_period) };
	const struct row *a = left, *b = right;
	const struct row_query *query = context;
	int order = 0;
	if (!query->ordered_by_keys_alone)
		order = compare_measures(a, b, &total, query)
				?: compare_measures(a, b, &self, query);
	for (unsigned i = 0; i < query->keys.count && !order; i++) {
		const struct sort_key *key = query->keys.keys[i];
		order = sort_key_is_measure(key) ? compare_measures(a, b, key, query)
						 : key_value_compare(&a->values[i], &b->values[i]);
	}
	return order;
}

static void order_rows(struct pool *pool, struct row_table *table, struct weight_table *partitions)
{
	for (struct weight_table *partition = partitions; partition < partitions + PARTITIONS;
	     partition++)
		table->count += partition->identities.count;
	struct row *rows = ARENA_NEW(&table->arena, struct row, table->count), *next = rows;
	for (struct weight_table *partition = partitions; partition < partitions + PARTITIONS;
	     partition++) {
		for (size_t i = 0; i < partition->identities.count; i++)
			*next++ = partition->rows[i];
		arena_adopt(&table->arena, &partition->arena);
	}
	parallel_sort(pool, rows, table->count, sizeof(*rows), compare_rows, &table->query);
	table->rows = rows;
}

struct row_table *row_table_create(struct pool *pool, const struct profile *profile,
				   const struct row_query *query)
{
	struct row_table *table = g_new(struct row_table, 1);
	*table = (struct row_table){ .profile = profile, .query = *query };
	unsigned width = table->query.event_count = MAX(query->event_count, 1);
	table->query.settings.field_lists =
		field_keys_prepare(&query->keys, profile, query->event, width, &table->arena);
	identify(pool, table);

	struct grouping grouping = { table, weight_tables_create(pool_size(pool), width),
				     weight_tables_create(PARTITIONS, width), pool_size(pool) };
	pool_for(pool, pool_task_count(profile->entry_count, ENTRY_BATCH), count_batch, &grouping);
	if (query->children) {
		table->identities->bundles = bundles_create(pool, table->identities, true,
							    table->identities->sites.by_function);
		pool_for(pool, table->identities->bundles->batch_count, credit_callers, &grouping);
	}
	pool_for(pool, PARTITIONS, merge_partition, &grouping);
	order_rows(pool, table, grouping.partitions);

	struct row_weight *sums = grouping.workers[0].sums;
	for (unsigned worker = 1; worker < grouping.worker_count; worker++)
		for (unsigned event = 0; event < width; event++)
			add_weight(&sums[event], &grouping.workers[worker].sums[event]);
	table->sums = arena_copy(&table->arena, sums, width * sizeof(*sums));
	weight_tables_destroy(grouping.workers, grouping.worker_count);
	weight_tables_destroy(grouping.partitions, PARTITIONS);
	return table;
}

void row_table_destroy(struct row_table *table)
{
	g_clear_pointer(&table->identities->bundles, bundles_destroy);
	g_free(table->identities->of_entry);
	site_classes_deinit(&table->identities->sites);
	arena_deinit(&table->arena);
	g_free(table);
}

double row_percent(const struct row_table *table, const struct row *row)
{
	const struct key_list *keys = &table->query.keys;
	const struct profile_event *event = &table->profile->events[table->query.event];
	if (keys->count && sort_key_is_latency(keys->keys[0]))
		return percent_of(row->weights->total_latency, event->latency);
	return percent_of(row->weights->total_period, event->period);
}

void row_append_key(struct buffer *out, const struct row_table *table, const struct row *row,
		    unsigned key)
{
	struct key_value value = row->values[key];
	if (table->query.keys.keys[key]->shows_total)
		value.number *= row->weights[0].total_samples;
	sort_key_format(table->query.keys.keys[key], out, &value, &table->query.settings);
}

int row_compare_keys(const struct row *a, const struct row *b, unsigned key_count)
{
	int order = 0;
	for (unsigned i = 0; i < key_count && !order; i++)
		order = key_value_compare(&a->values[i], &b->values[i]);
	return order;
}
