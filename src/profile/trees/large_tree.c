// Near the root there are too few nodes to go round, so the workers share out the path groups of
// one node at a time. The light open nodes that this leaves are then finished by one worker each.
#include "profile/trees/large_tree.h"

#include "profile/trees/tree_builder.h"

#define PATHS_PER_TASK 2048
#define TASKS_PER_WORKER 4

struct hand {
	struct tree_builder *builder;
	struct arena arena;
};

// A task writes its worker's hand, and the paths and nodes that it was given.
struct large_tree {
	struct pool *pool;
	uint32_t wanted_row;
	size_t paths;
	struct tree_builder *lead; // Has the heavy open nodes, and the room for all paths.
	struct hand *hands;	   // By worker.

	struct open_node opening;
	size_t tasks;

	VECTOR(struct open_node) light_open_nodes;
	VECTOR(struct path_group) light_path_groups;
};

bool paths_need_sharing(size_t paths, size_t all, unsigned workers)
{
	return workers > 1 && paths > MAX(all / workers / 2, 2 * PATHS_PER_TASK);
}

static void plant_slice(void *context, size_t task, unsigned worker)
{
	const struct large_tree *tree = context;
	tree_builder_plant(tree->hands[worker].builder, tree->wanted_row, task, tree->tasks);
}

static void open_slice(void *context, size_t task, unsigned worker)
{
	const struct large_tree *tree = context;
	size_t first = tree->opening.count * task / tree->tasks;
	size_t end = tree->opening.count * (task + 1) / tree->tasks;
	tree_builder_make_ready(tree->hands[worker].builder,
				tree->lead->path_groups.items + tree->opening.first + first,
				end - first);
}

// `make_ready` yields the node's ready path groups, a slice for each task.
static void branch_together(struct large_tree *tree, struct call_node *node, size_t paths,
			    pool_task *make_ready)
{
	unsigned workers = pool_size(tree->pool);
	tree->tasks = MIN(paths / PATHS_PER_TASK, (size_t)workers * TASKS_PER_WORKER);
	pool_for(tree->pool, tree->tasks, make_ready, tree);
	for (unsigned worker = 0; worker < workers; worker++) {
		struct tree_builder *builder = tree->hands[worker].builder;
		for (size_t i = 0; i < builder->ready.count; i++)
			*VECTOR_PUSH(&tree->lead->ready) = builder->ready.items[i];
		builder->ready.count = 0;
	}
	tree_builder_branch(tree->lead, node, &tree->hands[0].arena);
}

static void open_or_put_off(struct large_tree *tree, struct open_node open_node)
{
	const struct path_group *path_groups = tree->lead->path_groups.items + open_node.first;
	size_t paths = 0;
	for (size_t i = 0; i < open_node.count; i++)
		paths += path_groups[i].entry_count;
	if (paths_need_sharing(paths, tree->paths, pool_size(tree->pool))) {
		tree->opening = open_node;
		branch_together(tree, open_node.node, paths, open_slice);
		return;
	}
	*VECTOR_PUSH(&tree->light_open_nodes) =
		(struct open_node){ open_node.node, tree->light_path_groups.count,
				    open_node.count };
	for (size_t i = 0; i < open_node.count; i++)
		*VECTOR_PUSH(&tree->light_path_groups) = path_groups[i];
}

static void finish_light_open_node(void *context, size_t index, unsigned worker)
{
	const struct large_tree *tree = context;
	struct hand *hand = &tree->hands[worker];
	struct open_node open_node = tree->light_open_nodes.items[index];
	struct arena arena = hand->arena; // A copy, as neighbouring hands share a cache line.
	tree_builder_make_ready(hand->builder, tree->light_path_groups.items + open_node.first,
				open_node.count);
	tree_builder_finish(hand->builder, open_node.node, &arena);
	hand->arena = arena;
}

void large_tree_build(struct pool *pool, struct call_forest *forest, uint32_t wanted_row,
		      struct call_node *root)
{
	struct large_tree tree = {
		.pool = pool,
		.wanted_row = wanted_row,
		.paths = forest_entry_count(forest, wanted_row),
		.lead = forest_borrow_builder(forest),
		.hands = g_new0(struct hand, pool_size(pool)),
	};
	tree_builder_make_room(tree.lead, tree.paths);
	for (unsigned worker = 0; worker < pool_size(pool); worker++) {
		tree.hands[worker].builder = forest_borrow_builder(forest);
		memcpy(tree.hands[worker].builder->sides, tree.lead->sides,
		       sizeof(tree.lead->sides));
	}

	branch_together(&tree, root, tree.paths, plant_slice);
	while (tree.lead->open_nodes.count)
		open_or_put_off(&tree, tree_builder_take_open_node(tree.lead));
	pool_for(pool, tree.light_open_nodes.count, finish_light_open_node, &tree);

	for (unsigned worker = 0; worker < pool_size(pool); worker++) {
		arena_adopt(&forest->arena, &tree.hands[worker].arena);
		forest_return_builder(forest, tree.hands[worker].builder);
	}
	forest_return_builder(forest, tree.lead);
	g_free(tree.hands);
	g_free(tree.light_open_nodes.items);
	g_free(tree.light_path_groups.items);
}
