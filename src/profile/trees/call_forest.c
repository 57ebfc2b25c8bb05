#include "profile/trees/call_forest.h"

#include <inttypes.h>

#include "base/pages.h"
#include "base/text.h"
#include "profile/trees/large_tree.h"
#include "profile/trees/tree_builder.h"

// Inlined copies of a function are one node, whichever function holds them.
void node_values(const void *context, const struct code_site *site, struct key_value *values)
{
	const struct call_forest *forest = context;
	values[0] = function_key_value(site->function, SAME_CALLEE);
	values[1] = (struct key_value){ 0 };
	if (forest->options.key == CALL_BY_FUNCTION)
		return;
	if (site->file)
		values[1] = (struct key_value){ site->line, .text = site->file };
	if (!site->file || forest->options.key == CALL_BY_ADDRESS)
		values[1].offset = code_site_displacement(site);
}

void call_node_append_name(struct buffer *out, const struct call_node *node, enum call_key key,
			   const struct key_settings *settings)
{
	const struct code_site *site = &node->site;
	if (!site->function->name) {
		buffer_printf(out, "%#" PRIx64, site->function->offset);
		return;
	}
	text_append_printable(out, site->function->name);
	if (key != CALL_BY_FUNCTION && site->file) {
		buffer_append_string(out, " ");
		text_append_printable(out, source_file_name(site->file, settings));
		buffer_printf(out, ":%" PRIu32, site->line);
	} else if (key != CALL_BY_FUNCTION) {
		buffer_printf(out, " +%" PRIu64, code_site_displacement(site));
	}
	if (site->function->is_inlined)
		buffer_append_string(out, " (inlined)");
}

uint64_t call_tree_least_period(const struct row_table *table,
				const struct call_tree_options *options, uint64_t onward_period)
{
	uint64_t whole = options->is_fractal ? onward_period
					     : table->profile->events[table->query.event].period;
	double least = (double)whole * (options->least_percent / 100);
	return least < (double)whole ? (uint64_t)least : whole;
}

struct sowing {
	const struct call_forest *forest;
	struct forest_worker *worker;
	uint32_t entry_class;
};

static struct sowing begin_sowing(const struct call_forest *forest, unsigned number)
{
	struct forest_worker *worker = &forest->workers[number];
	worker->lists =
		worker->lists ?: g_malloc0_n(forest->identities.count, sizeof(*worker->lists));
	return (struct sowing){ .forest = forest, .worker = worker };
}

static inline void sow(const struct sowing *sowing, uint32_t class, enum path_kind kind,
		       uint32_t source, uint32_t frame)
{
	const struct call_forest *forest = sowing->forest;
	if (!forest->class_is_wanted[class])
		return;
	uint32_t row = find_identity(&forest->index, forest->identities.items,
				     row_identity(sowing->entry_class, class));
	if (row == HASH_INDEX_ABSENT)
		return;
	struct path_start_list *list = &sowing->worker->lists[row][kind];
	*VECTOR_PUSH(&list->path_starts) = (struct path_start){ source, list->entry_count, frame };
	list->entry_count += forest->bundles ? forest->bundles->all[source].entry_count : 1;
}

static void gather_entries(void *context, size_t batch, unsigned worker)
{
	struct sowing sowing = begin_sowing(context, worker);
	const struct row_table *table = sowing.forest->table;
	FOR_EACH_IN_TASK (index, batch, ENTRY_BATCH, table->profile->entry_count) {
		prefetch_entries(table->profile, index, false);
		const struct profile_entry *entry = table->profile->entries[index];
		sowing.entry_class = table->identities->of_entry[index];
		if (sowing.entry_class != NO_CLASS && entry->labels.event == table->query.event &&
		    entry->labels.depth)
			sow(&sowing, self_class(&table->identities->sites, entry), WHOLE_STACKS,
			    (uint32_t)index, 0);
	}
}

static void sow_at_row(void *sowing, uint32_t class, uint32_t bundle, uint32_t frame)
{
	sow(sowing, class, FROM_THE_ROW, bundle, frame);
}

static void gather_bundles(void *context, size_t number, unsigned worker)
{
	const struct call_forest *forest = context;
	const struct bundle_batch *batch = &forest->bundles->batches[number];
	struct sowing sowing = begin_sowing(forest, worker);
	for (const struct bundle_root *root = batch->roots; root < batch->roots + batch->root_count;
	     root++) {
		if (root->event != forest->table->query.event)
			continue;
		sowing.entry_class = root->entry_class;
		uint32_t whole = forest->options.starts_at_row ? NO_CLASS : root->self_class;
		if (whole != NO_CLASS)
			sow(&sowing, whole, WHOLE_STACKS, root->bundle, 0);
		visit_classes(&sowing.worker->visits, forest->bundles, root, whole, sow_at_row,
			      &sowing);
	}
}

static void gather(struct pool *pool, struct call_forest *forest)
{
	const struct row_table *table = forest->table;
	if (!table->query.children) {
		pool_for(pool, pool_task_count(table->profile->entry_count, ENTRY_BATCH),
			 gather_entries, forest);
		return;
	}
	bool is_outermost_first = forest->options.order == ORDER_CALLER;
	bool by_function = forest->nodes.by_function && table->identities->sites.by_function;
	forest->bundles = table->identities->bundles;
	if (!is_outermost_first || by_function != forest->bundles->by_function)
		forest->bundles =
			bundles_create(pool, table->identities, is_outermost_first, by_function);
	pool_for(pool, forest->bundles->batch_count, gather_bundles, forest);
}

size_t forest_entry_count(const struct call_forest *forest, uint32_t wanted_row)
{
	size_t count = 0;
	for (unsigned worker = 0; worker < forest->worker_count; worker++)
		for (unsigned kind = 0; forest->workers[worker].lists && kind < PATH_KINDS; kind++)
			count += forest->workers[worker].lists[wanted_row][kind].entry_count;
	return count;
}

struct tree_builder *forest_borrow_builder(struct call_forest *forest)
{
	pthread_mutex_lock(&forest->lock);
	struct tree_builder *builder = NULL;
	if (forest->idle_builders.count)
		builder = forest->idle_builders.items[--forest->idle_builders.count];
	pthread_mutex_unlock(&forest->lock);
	return builder ?: tree_builder_create(forest);
}

void forest_return_builder(struct call_forest *forest, struct tree_builder *builder)
{
	pthread_mutex_lock(&forest->lock);
	*VECTOR_PUSH(&forest->idle_builders) = builder;
	pthread_mutex_unlock(&forest->lock);
}

static struct call_node *root_create(const struct row *row, struct arena *arena)
{
	struct call_node *root = ARENA_NEW(arena, struct call_node, 1);
	*root = (struct call_node){ .samples = row->weights->total_samples,
				    .period = row->weights->total_period };
	return root;
}

// A tree that would keep the other workers waiting is built at once, by all of them.
static void build_large_trees(struct pool *pool, struct call_forest *forest, const bool *wanted)
{
	size_t all = 0;
	for (uint32_t i = 0; i < forest->identities.count; i++)
		all += forest_entry_count(forest, i);
	forest->large_trees = g_new0(struct call_node *, forest->identities.count);
	uint32_t i = 0;
	for (size_t row = 0; row < forest->table->count; i += wanted[row++]) {
		if (!wanted[row] ||
		    !paths_need_sharing(forest_entry_count(forest, i), all, pool_size(pool)))
			continue;
		forest->large_trees[i] = root_create(&forest->table->rows[row], &forest->arena);
		large_tree_build(pool, forest, i, forest->large_trees[i]);
	}
}

struct call_forest *call_forest_create(struct pool *pool, const struct row_table *table,
				       const bool *wanted, const struct call_tree_options *options)
{
	struct call_forest *forest = g_new(struct call_forest, 1);
	*forest = (struct call_forest){
		.table = table,
		.options = *options,
		.nodes = { table->profile, .by_function = options->key == CALL_BY_FUNCTION },
		.class_is_wanted = g_new0(bool, table->identities->sites.limit),
		.workers = pages_alloc_zeroed(pool_size(pool) * sizeof(struct forest_worker)),
		.worker_count = pool_size(pool),
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	hash_index_init(&forest->index, 0);
	for (size_t row = 0; row < table->count; row++) {
		if (!wanted[row])
			continue;
		uint64_t identity = table->rows[row].identity;
		hash_index_add(&forest->index, hash_u64(identity));
		*VECTOR_PUSH(&forest->identities) = identity;
		forest->class_is_wanted[(uint32_t)identity] = true;
	}
	if (forest->identities.count) {
		site_classes_fill(&forest->nodes, pool, NODE_VALUES, node_values, forest);
		gather(pool, forest);
		build_large_trees(pool, forest, wanted);
	}
	return forest;
}

void call_forest_destroy(struct call_forest *forest)
{
	for (unsigned i = 0; i < forest->worker_count; i++) {
		struct forest_worker *worker = &forest->workers[i];
		for (size_t row = 0; worker->lists && row < forest->identities.count; row++)
			for (unsigned kind = 0; kind < PATH_KINDS; kind++)
				g_free(worker->lists[row][kind].path_starts.items);
		g_free(worker->lists);
		visits_deinit(&worker->visits);
	}
	for (size_t i = 0; i < forest->idle_builders.count; i++)
		tree_builder_destroy(forest->idle_builders.items[i]);
	g_free(forest->idle_builders.items);
	if (forest->bundles && forest->bundles != forest->table->identities->bundles)
		bundles_destroy(forest->bundles);
	g_free(forest->large_trees);
	arena_deinit(&forest->arena);
	g_free(forest->workers);
	g_free(forest->class_is_wanted);
	g_free(forest->identities.items);
	hash_index_deinit(&forest->index);
	site_classes_deinit(&forest->nodes);
	g_free(forest);
}

const struct call_node *call_forest_tree(struct call_forest *forest, size_t number,
					 struct arena *arena)
{
	const struct row *row = &forest->table->rows[number];
	uint32_t wanted_row =
		find_identity(&forest->index, forest->identities.items, row->identity);
	if (wanted_row != HASH_INDEX_ABSENT && forest->large_trees[wanted_row])
		return forest->large_trees[wanted_row];
	struct call_node *root = root_create(row, arena);
	size_t paths = wanted_row == HASH_INDEX_ABSENT ? 0 : forest_entry_count(forest, wanted_row);
	if (!paths)
		return root;
	struct tree_builder *builder = forest_borrow_builder(forest);
	tree_builder_make_room(builder, paths);
	tree_builder_plant(builder, wanted_row, 0, 1);
	tree_builder_finish(builder, root, arena);
	forest_return_builder(forest, builder);
	return root;
}

const struct call_node *call_tree_of_row(struct pool *pool, const struct row_table *table,
					 const struct row *row,
					 const struct call_tree_options *options,
					 struct arena *arena)
{
	size_t number = (size_t)(row - table->rows);
	bool *wanted = g_new0(bool, table->count);
	wanted[number] = true;
	SCOPED(call_forest_destroy)
	struct call_forest *forest = call_forest_create(pool, table, wanted, options);
	g_free(wanted);
	arena_adopt(arena, &forest->arena);
	return call_forest_tree(forest, number, arena);
}
