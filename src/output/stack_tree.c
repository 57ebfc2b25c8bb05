// Once the stacks are sorted, each adds one node for every frame after those that it shares with
// the stack before it. So no step needs a shared table, and the costly ones run in parallel.
#include "output/stack_tree.h"

#include <string.h>
#include <wchar.h>

#include "base/hash_index.h"
#include "base/pages.h"
#include "base/parallel_sort.h"

#define STACKS_PER_TASK 2048

struct path {
	const uint32_t *ids;
	uint32_t length;
	uint32_t number; // Its place before the sort.
};

// Stacks that differ in addresses or threads often have the same ids. A worker keeps those once.
struct path_set {
	_Alignas(CACHE_LINE) VECTOR(struct path) paths;
	struct hash_index index;
	struct arena arena;
	id_list spelled;
	uint32_t first_number;
};

struct builder {
	stack_speller *spell;
	const void *context;
	size_t stack_count;
	struct path_set *sets; // By worker.
	unsigned *worker_of_task;

	struct path *paths;
	size_t path_count;
	uint32_t *first_nodes; // By sorted path, and one more.
	uint32_t *node_of_number;
	struct stack_tree tree;
};

static bool is_spelled(const void *context, uint32_t item)
{
	const struct path_set *set = context;
	const struct path *path = &set->paths.items[item];
	return path->length == set->spelled.count &&
	       memcmp(path->ids, set->spelled.items, path->length * sizeof(uint32_t)) == 0;
}

static uint32_t keep_spelled(struct path_set *set)
{
	size_t size = set->spelled.count * sizeof(uint32_t);
	uint32_t hash = (uint32_t)hash_bytes(set->spelled.items, size);
	uint32_t item = hash_index_find(&set->index, hash, is_spelled, set);
	if (item != HASH_INDEX_ABSENT)
		return item;
	*VECTOR_PUSH(&set->paths) = (struct path){
		.ids = arena_copy(&set->arena, set->spelled.items, size),
		.length = (uint32_t)set->spelled.count,
	};
	return hash_index_add(&set->index, hash);
}

// Until find_nodes(), `node_of_stack` has each stack's place in its worker's set.
static void spell_paths(void *context, size_t task, unsigned worker)
{
	struct builder *builder = context;
	struct path_set *set = &builder->sets[worker];
	if (!set->index.slots) {
		hash_index_init(&set->index, STACKS_PER_TASK);
		VECTOR_RESERVE(&set->spelled, 1);
	}
	builder->worker_of_task[task] = worker;
	FOR_EACH_IN_TASK (i, task, STACKS_PER_TASK, builder->stack_count) {
		set->spelled.count = 0;
		builder->spell(builder->context, i, &set->spelled);
		builder->tree.node_of_stack[i] = keep_spelled(set);
	}
}

static void gather_paths(struct builder *builder, unsigned workers)
{
	for (unsigned worker = 0; worker < workers; worker++) {
		builder->sets[worker].first_number = (uint32_t)builder->path_count;
		builder->path_count += builder->sets[worker].paths.count;
	}
	builder->paths = g_new(struct path, builder->path_count);
	for (struct path_set *set = builder->sets; set < builder->sets + workers; set++) {
		for (uint32_t i = 0; i < set->paths.count; i++) {
			set->paths.items[i].number = set->first_number + i;
			builder->paths[set->first_number + i] = set->paths.items[i];
		}
	}
}

static int compare_paths(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	// Stacks share long beginnings, which libc compares a vector at a time.
	_Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "ids are compared as wide characters");
	const struct path *left = a, *right = b;
	return wmemcmp((const wchar_t *)left->ids, (const wchar_t *)right->ids,
		       MIN(left->length, right->length))
		       ?: COMPARE(left->length, right->length);
}

static void count_new_nodes(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct builder *builder = context;
	FOR_EACH_IN_TASK (i, task, STACKS_PER_TASK, builder->path_count) {
		const struct path *path = &builder->paths[i];
		uint32_t shared = 0, most = i ? MIN(path->length, path[-1].length) : 0;
		while (shared < most && path->ids[shared] == path[-1].ids[shared])
			shared++;
		builder->first_nodes[i + 1] = path->length - shared;
	}
}

static void add_nodes(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct builder *builder = context;
	FOR_EACH_IN_TASK (i, task, STACKS_PER_TASK, builder->path_count) {
		const struct path *path = &builder->paths[i];
		uint32_t end = builder->first_nodes[i + 1];
		for (uint32_t node = builder->first_nodes[i]; node < end; node++) {
			uint32_t depth = path->length - (end - node);
			builder->tree.nodes[node] =
				(struct stack_node){ .id = path->ids[depth], .depth = depth };
		}
		builder->node_of_number[path->number] = path->length ? end - 1 : NO_NODE;
	}
}

static void find_nodes(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct builder *builder = context;
	const struct path_set *set = &builder->sets[builder->worker_of_task[task]];
	uint32_t *nodes = builder->tree.node_of_stack;
	FOR_EACH_IN_TASK (i, task, STACKS_PER_TASK, builder->stack_count)
		nodes[i] = builder->node_of_number[set->first_number + nodes[i]];
}

static void link_parents(struct stack_tree *tree)
{
	uint32_t last = NO_NODE;
	for (uint32_t node = 0; node < tree->node_count; last = node++) {
		while (last != NO_NODE && tree->nodes[last].depth >= tree->nodes[node].depth)
			last = tree->nodes[last].parent;
		tree->nodes[node].parent = last;
	}
}

static void grow_tree(struct pool *pool, struct builder *builder)
{
	size_t count = builder->path_count, tasks = pool_task_count(count, STACKS_PER_TASK);
	builder->first_nodes = g_new0(uint32_t, count + 1);
	builder->node_of_number = g_new(uint32_t, count);
	parallel_sort(pool, builder->paths, count, sizeof(struct path), compare_paths, NULL);
	pool_for(pool, tasks, count_new_nodes, builder);
	for (size_t i = 0; i < count; i++)
		builder->first_nodes[i + 1] += builder->first_nodes[i];
	builder->tree.node_count = builder->first_nodes[count];
	builder->tree.nodes = pages_alloc(builder->tree.node_count * sizeof(struct stack_node));
	pool_for(pool, tasks, add_nodes, builder);
	link_parents(&builder->tree);
}

struct stack_tree stack_tree_build(struct pool *pool, size_t stack_count, stack_speller *spell,
				   const void *context)
{
	size_t tasks = pool_task_count(stack_count, STACKS_PER_TASK);
	struct builder builder = {
		.spell = spell,
		.context = context,
		.stack_count = stack_count,
		.sets = pages_alloc_zeroed(pool_size(pool) * sizeof(struct path_set)),
		.worker_of_task = g_new(unsigned, tasks),
		.tree.node_of_stack = g_new(uint32_t, stack_count),
	};
	pool_for(pool, tasks, spell_paths, &builder);
	gather_paths(&builder, pool_size(pool));
	grow_tree(pool, &builder);
	pool_for(pool, tasks, find_nodes, &builder);

	for (struct path_set *set = builder.sets; set < builder.sets + pool_size(pool); set++) {
		arena_deinit(&set->arena);
		hash_index_deinit(&set->index);
		g_free(set->paths.items);
		g_free(set->spelled.items);
	}
	g_free(builder.sets);
	g_free(builder.worker_of_task);
	g_free(builder.paths);
	g_free(builder.first_nodes);
	g_free(builder.node_of_number);
	return builder.tree;
}

void stack_tree_deinit(struct stack_tree *tree)
{
	g_free(tree->nodes);
	g_free(tree->node_of_stack);
}

struct used_ids stack_tree_used_ids(const struct stack_tree *tree, uint32_t id_count)
{
	struct used_ids used = { g_new(uint32_t, id_count), g_new(uint32_t, id_count), 0 };
	bool *is_used = g_new0(bool, id_count);
	for (uint32_t node = 0; node < tree->node_count; node++)
		is_used[tree->nodes[node].id] = true;
	for (uint32_t id = 0; id < id_count; id++) {
		used.rank_of_id[id] = used.count;
		if (is_used[id])
			used.ids[used.count++] = id;
	}
	g_free(is_used);
	return used;
}

void used_ids_deinit(struct used_ids *used)
{
	g_free(used->ids);
	g_free(used->rank_of_id);
}

struct frame_ids frame_ids_create(const struct profile *profile)
{
	size_t *first = g_new0(size_t, profile->location_count + 1);
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct profile_location *location = &profile->locations[i];
		first[i + 1] = first[i] + (location->module ? location->frame_count : 0);
	}
	return (struct frame_ids){ g_new(uint32_t, first[profile->location_count]), first };
}

void frame_ids_deinit(struct frame_ids *frames)
{
	g_free(frames->ids);
	g_free(frames->first);
}

void frame_ids_spell(const struct frame_ids *frames, const struct profile_entry *entry,
		     id_list *out)
{
	const uint32_t *stack = entry->labels.depth ? entry->stack : &entry->labels.leaf;
	for (size_t depth = MAX(entry->labels.depth, 1); depth--;) {
		const size_t *first = &frames->first[stack[depth]];
		VECTOR_RESERVE(out, out->count + first[1] - first[0]);
		for (size_t frame = first[0]; frame < first[1]; frame++)
			out->items[out->count++] = frames->ids[frame];
	}
}
