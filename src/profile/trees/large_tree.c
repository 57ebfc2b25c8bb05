// Near the root there are too few nodes to go round, so the workers share out the bundles of one
// node at a time. The light buds that this leaves are then finished by one worker each.
#include "profile/trees/large_tree.h"

#include "profile/trees/tree_builder.h"

#define STRANDS_PER_TASK 2048
#define TASKS_PER_WORKER 4

struct hand {
	struct tree_builder *builder;
	struct arena arena;
};

// A task writes its worker's hand, and the strands and nodes that it was given.
struct large_tree {
	struct pool *pool;
	uint32_t wanted_row;
	size_t strands;
	struct tree_builder *lead; // Has the heavy buds, and the room for all strands.
	struct hand *hands;	   // By worker.

	struct bud opening;
	size_t tasks;

	VECTOR(struct bud) light_buds;
	VECTOR(struct bundle) light_bundles;
};

bool strands_need_sharing(size_t strands, size_t all, unsigned workers)
{
	return workers > 1 && strands > MAX(all / workers / 2, 2 * STRANDS_PER_TASK);
}

static void plant_part(void *context, size_t task, unsigned worker)
{
	const struct large_tree *tree = context;
	tree_builder_plant(tree->hands[worker].builder, tree->wanted_row,
			   (uint32_t)(tree->strands * task / tree->tasks),
			   (uint32_t)(tree->strands * (task + 1) / tree->tasks));
}

static void open_part(void *context, size_t task, unsigned worker)
{
	const struct large_tree *tree = context;
	size_t first = tree->opening.count * task / tree->tasks;
	size_t end = tree->opening.count * (task + 1) / tree->tasks;
	tree_builder_make_ready(tree->hands[worker].builder,
				tree->lead->bundles.items + tree->opening.first + first,
				end - first);
}

// `make_ready` yields the node's ready bundles, a part for each task.
static void branch_together(struct large_tree *tree, struct call_node *node, size_t strands,
			    pool_task *make_ready)
{
	unsigned workers = pool_size(tree->pool);
	tree->tasks = MIN(strands / STRANDS_PER_TASK, (size_t)workers * TASKS_PER_WORKER);
	pool_for(tree->pool, tree->tasks, make_ready, tree);
	for (unsigned worker = 0; worker < workers; worker++) {
		struct tree_builder *builder = tree->hands[worker].builder;
		for (size_t i = 0; i < builder->ready.count; i++)
			*VECTOR_PUSH(&tree->lead->ready) = builder->ready.items[i];
		builder->ready.count = 0;
	}
	tree_builder_branch(tree->lead, node, &tree->hands[0].arena);
}

static void open_or_put_off(struct large_tree *tree, struct bud bud)
{
	const struct bundle *bundles = tree->lead->bundles.items + bud.first;
	size_t strands = 0;
	for (size_t i = 0; i < bud.count; i++)
		strands += bundles[i].count;
	if (strands_need_sharing(strands, tree->strands, pool_size(tree->pool))) {
		tree->opening = bud;
		branch_together(tree, bud.node, strands, open_part);
		return;
	}
	*VECTOR_PUSH(&tree->light_buds) =
		(struct bud){ bud.node, tree->light_bundles.count, bud.count };
	for (size_t i = 0; i < bud.count; i++)
		*VECTOR_PUSH(&tree->light_bundles) = bundles[i];
}

static void finish_light_bud(void *context, size_t index, unsigned worker)
{
	const struct large_tree *tree = context;
	struct hand *hand = &tree->hands[worker];
	struct bud bud = tree->light_buds.items[index];
	struct arena arena = hand->arena; // A copy, as neighbouring hands share a cache line.
	tree_builder_make_ready(hand->builder, tree->light_bundles.items + bud.first, bud.count);
	tree_builder_finish(hand->builder, bud.node, &arena);
	hand->arena = arena;
}

void large_tree_build(struct pool *pool, struct call_forest *forest, uint32_t wanted_row,
		      struct call_node *root)
{
	struct large_tree tree = {
		.pool = pool,
		.wanted_row = wanted_row,
		.strands = forest_seed_count(forest, wanted_row),
		.lead = forest_borrow_builder(forest),
		.hands = g_new0(struct hand, pool_size(pool)),
	};
	tree_builder_make_room(tree.lead, tree.strands);
	for (unsigned worker = 0; worker < pool_size(pool); worker++) {
		tree.hands[worker].builder = forest_borrow_builder(forest);
		memcpy(tree.hands[worker].builder->sides, tree.lead->sides,
		       sizeof(tree.lead->sides));
	}

	branch_together(&tree, root, tree.strands, plant_part);
	while (tree.lead->buds.count)
		open_or_put_off(&tree, tree_builder_take_bud(tree.lead));
	pool_for(pool, tree.light_buds.count, finish_light_bud, &tree);

	for (unsigned worker = 0; worker < pool_size(pool); worker++) {
		arena_adopt(&forest->arena, &tree.hands[worker].arena);
		forest_return_builder(forest, tree.hands[worker].builder);
	}
	forest_return_builder(forest, tree.lead);
	g_free(tree.hands);
	g_free(tree.light_buds.items);
	g_free(tree.light_bundles.items);
}
