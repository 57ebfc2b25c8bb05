// Once the stacks are sorted, each adds one node for every frame after those that it shares with
// the stack before it. So no step needs a shared table, and all but the last run in parallel.
#include "output/stack_tree.h"

#include <string.h>
#include <wchar.h>

#include "base/pages.h"
#include "base/parallel_sort.h"

#define STACKS_PER_TASK 2048

struct path {
	const uint32_t *ids;
	uint32_t length;
	uint32_t stack;
};

struct builder {
	stack_speller *spell;
	const void *context;
	struct path *paths;
	size_t count;
	struct arena *arenas;  // By worker.
	uint32_t *first_nodes; // By path, and one more.
	struct stack_tree tree;
};

#define FOR_EACH_PATH(i, builder, task)                                                            \
	for (size_t i = (task)*STACKS_PER_TASK;                                                    \
	     i < MIN((builder)->count, ((task) + 1) * STACKS_PER_TASK); i++)

static void spell_paths(void *context, size_t task, unsigned worker)
{
	struct builder *builder = context;
	struct arena arena = builder->arenas[worker];
	id_list ids = { 0 };
	VECTOR_RESERVE(&ids, 1);
	FOR_EACH_PATH(i, builder, task)
	{
		ids.count = 0;
		builder->spell(builder->context, i, &ids);
		builder->paths[i] = (struct path){
			.ids = arena_copy(&arena, ids.items, ids.count * sizeof(uint32_t)),
			.length = (uint32_t)ids.count,
			.stack = (uint32_t)i,
		};
	}
	g_free(ids.items);
	builder->arenas[worker] = arena;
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
	FOR_EACH_PATH(i, builder, task)
	{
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
	FOR_EACH_PATH(i, builder, task)
	{
		const struct path *path = &builder->paths[i];
		uint32_t end = builder->first_nodes[i + 1];
		for (uint32_t node = builder->first_nodes[i]; node < end; node++) {
			uint32_t depth = path->length - (end - node);
			builder->tree.nodes[node] =
				(struct stack_node){ .id = path->ids[depth], .depth = depth };
		}
		builder->tree.node_of_stack[path->stack] = path->length ? end - 1 : NO_NODE;
	}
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

struct stack_tree stack_tree_build(struct pool *pool, size_t stack_count, stack_speller *spell,
				   const void *context)
{
	struct builder builder = {
		.spell = spell,
		.context = context,
		.paths = g_new(struct path, stack_count),
		.count = stack_count,
		.arenas = g_new0(struct arena, pool_size(pool)),
		.first_nodes = g_new0(uint32_t, stack_count + 1),
		.tree.node_of_stack = g_new(uint32_t, stack_count),
	};
	size_t tasks = (stack_count + STACKS_PER_TASK - 1) / STACKS_PER_TASK;
	pool_for(pool, tasks, spell_paths, &builder);
	parallel_sort(pool, builder.paths, stack_count, sizeof(struct path), compare_paths, NULL);
	pool_for(pool, tasks, count_new_nodes, &builder);
	for (size_t i = 0; i < stack_count; i++)
		builder.first_nodes[i + 1] += builder.first_nodes[i];
	builder.tree.node_count = builder.first_nodes[stack_count];
	builder.tree.nodes = pages_alloc(builder.tree.node_count * sizeof(struct stack_node));
	pool_for(pool, tasks, add_nodes, &builder);
	link_parents(&builder.tree);

	for (unsigned worker = 0; worker < pool_size(pool); worker++)
		arena_deinit(&builder.arenas[worker]);
	g_free(builder.arenas);
	g_free(builder.first_nodes);
	g_free(builder.paths);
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
	g_autofree bool *is_used = g_new0(bool, id_count);
	for (uint32_t node = 0; node < tree->node_count; node++)
		is_used[tree->nodes[node].id] = true;
	for (uint32_t id = 0; id < id_count; id++) {
		used.rank_of_id[id] = used.count;
		if (is_used[id])
			used.ids[used.count++] = id;
	}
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
