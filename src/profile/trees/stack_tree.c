// Once the stacks are sorted, each adds one node for every frame after those that it shares with
// the stack before it. So no step needs a shared table, and the costly ones run in parallel.
#include "profile/trees/stack_tree.h"

#include <string.h>
#include <wchar.h>

#include "base/containers/intern.h"
#include "base/pages.h"
#include "base/threads/parallel_sort.h"

#define STACKS_PER_TASK 2048

// Deep stacks share long beginnings, so each full block of ids is kept once.
#define BLOCK_IDS 256

struct path {
	const uint32_t *const *blocks; // The full ones. The ids that are left follow this array.
	uint32_t length;
	uint32_t number; // Its place before the sort.
};

// Stacks that differ in addresses or threads often have the same ids. A worker keeps those once.
struct path_set {
	_Alignas(CACHE_LINE) VECTOR(struct path) paths;
	struct hash_index index;
	struct arena arena;
	struct intern_table blocks;
	id_list spelled;
	uint32_t first_number;
};

struct builder {
	stack_getter *spell;
	const void *context;
	size_t stack_count;
	struct path_set *sets; // By worker.
	unsigned *worker_of_task;

	struct path *paths;
	size_t path_count;
	uint32_t *first_nodes; // By sorted path, and one more.
	uint32_t *parents;     // By sorted path: that of its first node.
	uint32_t *node_of_number;
	struct stack_tree tree;
};

static const uint32_t *block_of(const struct path *path, uint32_t number)
{
	uint32_t full = path->length / BLOCK_IDS;
	return number < full ? path->blocks[number] : (const uint32_t *)(path->blocks + full);
}

static size_t kept_size(size_t length)
{
	return length / BLOCK_IDS * sizeof(uint32_t *) + length % BLOCK_IDS * sizeof(uint32_t);
}

// Gives the spelled ids, in place, the layout of a path's.
static void share_blocks(struct path_set *set)
{
	uint32_t *ids = set->spelled.items, *end = ids + set->spelled.count;
	char *to = (char *)ids;
	for (; end - ids >= BLOCK_IDS; ids += BLOCK_IDS, to += sizeof(void *)) {
		const void *block =
			interned(&set->blocks, intern(&set->blocks, ids, BLOCK_IDS * sizeof(*ids)));
		memcpy(to, &block, sizeof(block));
	}
	memmove(to, ids, (size_t)(end - ids) * sizeof(*ids));
}

static bool is_spelled(const void *context, uint32_t item)
{
	const struct path_set *set = context;
	const struct path *path = &set->paths.items[item];
	return path->length == set->spelled.count &&
	       memcmp(path->blocks, set->spelled.items, kept_size(path->length)) == 0;
}

static uint32_t keep_spelled(struct path_set *set)
{
	if (set->spelled.count >= BLOCK_IDS)
		share_blocks(set);
	size_t size = kept_size(set->spelled.count);
	uint32_t hash = (uint32_t)hash_bytes(set->spelled.items, size);
	uint32_t item = hash_index_find(&set->index, hash, is_spelled, set);
	if (item != HASH_INDEX_ABSENT)
		return item;
	*VECTOR_PUSH(&set->paths) = (struct path){
		.blocks = arena_copy(&set->arena, set->spelled.items, size),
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
		intern_table_init(&set->blocks, &set->arena);
		VECTOR_RESERVE(&set->spelled, 1);
	}
	builder->worker_of_task[task] = worker;
	FOR_EACH_IN_TASK (i, task, STACKS_PER_TASK, builder->stack_count) {
		set->spelled.count = 0;
		builder->spell(builder->context, i, &set->spelled);
		builder->tree.node_of_stack[i] = keep_spelled(set);
	}
}

static void copy_set(void *context, size_t index, unsigned worker G_GNUC_UNUSED)
{
	struct builder *builder = context;
	const struct path_set *set = &builder->sets[index];
	for (uint32_t i = 0; i < set->paths.count; i++) {
		struct path *path = &builder->paths[set->first_number + i];
		*path = set->paths.items[i];
		path->number = set->first_number + i;
	}
}

static void gather_paths(struct pool *pool, struct builder *builder)
{
	for (unsigned worker = 0; worker < pool_size(pool); worker++) {
		builder->sets[worker].first_number = (uint32_t)builder->path_count;
		builder->path_count += builder->sets[worker].paths.count;
	}
	builder->paths = g_new(struct path, builder->path_count);
	pool_for(pool, pool_size(pool), copy_set, builder);
}

static int compare_paths(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	// Stacks share long beginnings, which libc compares a vector at a time.
	_Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "ids are compared as wide characters");
	const struct path *left = a, *right = b;
	uint32_t common = MIN(left->length, right->length);
	int order = 0;
	for (uint32_t at = 0; at < common && !order; at += BLOCK_IDS) {
		const void *ours = block_of(left, at / BLOCK_IDS),
			   *theirs = block_of(right, at / BLOCK_IDS);
		order = ours == theirs ? 0 : wmemcmp(ours, theirs, MIN(common - at, BLOCK_IDS));
	}
	return order ?: COMPARE(left->length, right->length);
}

static uint32_t count_shared(const struct path *a, const struct path *b)
{
	uint32_t common = MIN(a->length, b->length);
	for (uint32_t at = 0; at < common; at += BLOCK_IDS) {
		const uint32_t *left = block_of(a, at / BLOCK_IDS),
			       *right = block_of(b, at / BLOCK_IDS);
		for (uint32_t i = 0, end = left == right ? 0 : MIN(common - at, BLOCK_IDS); i < end;
		     i++)
			if (left[i] != right[i])
				return at + i;
	}
	return common;
}

static void count_new_nodes(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	struct builder *builder = context;
	FOR_EACH_IN_TASK (i, task, STACKS_PER_TASK, builder->path_count) {
		const struct path *path = &builder->paths[i];
		builder->first_nodes[i + 1] = path->length - (i ? count_shared(path - 1, path) : 0);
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
			uint32_t id = block_of(path, depth / BLOCK_IDS)[depth % BLOCK_IDS];
			uint32_t parent =
				node == builder->first_nodes[i] ? builder->parents[i] : node - 1;
			builder->tree.nodes[node] = (struct stack_node){ id, parent, depth };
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

// The nodes that one path has added.
struct branch {
	uint32_t first_node, depth;
};

// Within a branch, a node's parent is the node before it. That of its first is in an earlier one.
static void link_branches(struct builder *builder)
{
	VECTOR(struct branch) way = { 0 }; // To the last new node.
	for (size_t i = 0; i < builder->path_count; i++) {
		uint32_t first = builder->first_nodes[i],
			 count = builder->first_nodes[i + 1] - first;
		if (!count)
			continue;
		uint32_t depth = builder->paths[i].length - count;
		while (way.count && way.items[way.count - 1].depth >= depth)
			way.count--;
		const struct branch *above = way.count ? &way.items[way.count - 1] : NULL;
		builder->parents[i] =
			above ? above->first_node + (depth - 1 - above->depth) : NO_NODE;
		*VECTOR_PUSH(&way) = (struct branch){ first, depth };
	}
	g_free(way.items);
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
	builder->parents = g_new(uint32_t, count);
	link_branches(builder);
	pool_for(pool, tasks, add_nodes, builder);
	g_free(builder->parents);
}

struct stack_tree stack_tree_build(struct pool *pool, size_t stack_count, stack_getter *spell,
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
	gather_paths(pool, &builder);
	grow_tree(pool, &builder);
	pool_for(pool, tasks, find_nodes, &builder);

	for (struct path_set *set = builder.sets; set < builder.sets + pool_size(pool); set++) {
		intern_table_deinit(&set->blocks);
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

void frame_ids_of_stack(const struct frame_ids *frames, const struct profile_entry *entry,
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
