#include "output/flame/flame_tree.h"

#include <math.h>

#include "base/containers/hash_index.h"
#include "base/threads/parallel_zero.h"
#include "profile/diff/event_match.h"

// Shares are graded on a scale of 1, 1/2, 1/4...
#define GRADES 64

#define ENTRIES_PER_TASK 8192
#define FEW_THREAD_NAMES 16
#define SMALL_THREAD_PERCENT 1

struct stack_source {
	const struct flame_options *options;
	const struct label_table *labels;
	struct frame_ids frames[SIDE_COUNT];
	uint32_t *shown_event[SIDE_COUNT]; // For each event of the side.
};

static void prepare_side(struct stack_source *stack_source, enum side side)
{
	const struct profile *profile = stack_source->options->profiles[side];
	struct frame_ids frames = stack_source->frames[side] = frame_ids_create(profile);
	for (uint32_t i = 0; i < profile->location_count; i++) {
		const struct profile_frame *frame = profile->locations[i].frames;
		for (size_t at = frames.first[i + 1]; at-- > frames.first[i]; frame++)
			frames.ids[at] = stack_source->labels->of_function[side][frame->function];
	}
	stack_source->shown_event[side] = g_new(uint32_t, profile->event_count);
	for (uint32_t event = 0; event < profile->event_count; event++)
		stack_source->shown_event[side][event] =
			side == SIDE_SHOWN
				? event
				: matching_event(profile, event,
						 stack_source->options->profiles[SIDE_SHOWN]);
}

// Each thread's name has a tree of its own, and thousands of those are too narrow to show anything.
static void join_small_threads(struct flame_tree *tree, uint32_t event)
{
	const struct profile *shown = tree->profiles[SIDE_SHOWN];
	struct label_table *labels = tree->labels;
	uint64_t *periods = g_new0(uint64_t, labels->count);
	uint64_t total = 0;
	size_t names = 0;
	for (size_t i = 0; i < shown->entry_count; i++) {
		const struct profile_entry *entry = shown->entries[i];
		if (entry->labels.event != event || !entry->period)
			continue;
		uint64_t *period = &periods[labels->of_comm[SIDE_SHOWN][entry->labels.comm]];
		names += !*period;
		*period += entry->period;
		total += entry->period;
	}
	for (enum side side = 0;
	     names > FEW_THREAD_NAMES && side < SIDE_COUNT && tree->profiles[side]; side++) {
		uint32_t *of_comm = labels->of_comm[side];
		for (uint32_t i = 0; i < tree->profiles[side]->text_count; i++)
			if (percent_of(periods[of_comm[i]], total) < SMALL_THREAD_PERCENT)
				of_comm[i] = labels->other_threads;
	}
	g_free(periods);
}

static void get_stack(const void *context, size_t stack, id_list *out)
{
	const struct stack_source *stack_source = context;
	const struct flame_options *options = stack_source->options;
	size_t shown_count = options->profiles[SIDE_SHOWN]->entry_count;
	enum side side = stack < shown_count ? SIDE_SHOWN : SIDE_BASE;
	const struct profile_entry *entry =
		options->profiles[side]->entries[side == SIDE_SHOWN ? stack : stack - shown_count];
	uint32_t event = stack_source->shown_event[side][entry->labels.event];
	if (event == NO_MATCHING_EVENT || (options->event != ALL_EVENTS && event != options->event))
		return;
	*VECTOR_PUSH(out) = stack_source->labels->of_event[event];
	if (!options->omits_thread_names)
		*VECTOR_PUSH(out) = stack_source->labels->of_comm[side][entry->labels.comm];
	if (stack_end_is_incomplete(entry->labels.end))
		*VECTOR_PUSH(out) = stack_source->labels->of_end[entry->labels.end];
	frame_ids_of_stack(&stack_source->frames[side], entry, out);
}

static uint64_t *new_weights(struct pool *pool, const struct stack_tree *stacks)
{
	return parallel_alloc_zeroed(pool, stacks->node_count * sizeof(uint64_t));
}

static uint64_t *sum_up(struct pool *pool, const struct stack_tree *stacks, const uint64_t *self)
{
	uint64_t *total = new_weights(pool, stacks);
	for (uint32_t node = stacks->node_count; node--;) {
		total[node] += self[node];
		if (stacks->nodes[node].parent != NO_NODE)
			total[stacks->nodes[node].parent] += total[node];
	}
	return total;
}

struct weighing {
	const struct profile *profile;
	const uint32_t *node_of_entry;
	uint64_t *self; // Tasks add to it at once. That orders nothing.
};

static void weigh_entries(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct weighing *weighing = context;
	const struct profile *profile = weighing->profile;
	FOR_EACH_IN_TASK (i, task, ENTRIES_PER_TASK, profile->entry_count) {
		prefetch_entries(profile, i, false);
		uint32_t node = weighing->node_of_entry[i];
		if (node != NO_NODE)
			__atomic_fetch_add(&weighing->self[node], profile->entries[i]->period,
					   __ATOMIC_RELAXED);
	}
}

static void weigh_side(struct pool *pool, struct flame_tree *tree, enum side side)
{
	const struct profile *profile = tree->profiles[side];
	const uint32_t *nodes = tree->stacks.node_of_stack +
				(side == SIDE_BASE ? tree->profiles[SIDE_SHOWN]->entry_count : 0);
	tree->self[side] = new_weights(pool, &tree->stacks);
	pool_for(pool, pool_task_count(profile->entry_count, ENTRIES_PER_TASK), weigh_entries,
		 &(struct weighing){ profile, nodes, tree->self[side] });
	tree->total[side] = sum_up(pool, &tree->stacks, tree->self[side]);
}

struct flame_tree *flame_tree_create(struct pool *pool, const struct flame_options *options)
{
	struct flame_tree *tree = g_new0(struct flame_tree, 1);
	memcpy(tree->profiles, options->profiles, sizeof(tree->profiles));
	tree->labels = label_table_create(pool, tree->profiles, options->rewrite);
	if (options->joins_small_threads)
		join_small_threads(tree, options->event);
	struct stack_source stack_source = { .options = options, .labels = tree->labels };
	size_t entry_count = 0;
	for (enum side side = 0; side < SIDE_COUNT && tree->profiles[side]; side++) {
		prepare_side(&stack_source, side);
		entry_count += tree->profiles[side]->entry_count;
	}
	tree->stacks = stack_tree_build(pool, entry_count, get_stack, &stack_source);
	for (enum side side = 0; side < SIDE_COUNT && tree->profiles[side]; side++) {
		weigh_side(pool, tree, side);
		frame_ids_deinit(&stack_source.frames[side]);
		g_free(stack_source.shown_event[side]);
	}
	return tree;
}

void flame_tree_destroy(struct flame_tree *tree)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		g_free(tree->self[side]);
		g_free(tree->total[side]);
	}
	stack_tree_deinit(&tree->stacks);
	label_table_destroy(tree->labels);
	g_free(tree);
}

// A call path, whatever its thread. The page can join threads, and would show too small a total for
// a path that was folded in only some of them.
struct call_path {
	uint32_t parent, label;
	uint64_t total[SIDE_COUNT];
};

struct call_paths {
	VECTOR(struct call_path) list;
	struct call_path wanted;
};

static bool is_wanted_path(const void *context, uint32_t item)
{
	const struct call_paths *paths = context;
	return paths->list.items[item].parent == paths->wanted.parent &&
	       paths->list.items[item].label == paths->wanted.label;
}

static struct call_path *join_threads(const struct flame_tree *tree, uint32_t *path_of_node)
{
	struct call_paths paths = { 0 };
	struct hash_index index;
	hash_index_init(&index, tree->stacks.node_count);
	for (uint32_t node = 0; node < tree->stacks.node_count; node++) {
		const struct stack_node *at = &tree->stacks.nodes[node];
		paths.wanted.parent = at->depth ? path_of_node[at->parent] : NO_NODE;
		paths.wanted.label =
			flame_tree_label(tree, node)->kind == LABEL_THREAD ? UINT32_MAX : at->id;
		uint32_t hash = hash_u64((uint64_t)paths.wanted.parent << 32 |
					 hash_u64(paths.wanted.label));
		uint32_t path = hash_index_find(&index, hash, is_wanted_path, &paths);
		if (path == HASH_INDEX_ABSENT) {
			path = hash_index_add(&index, hash);
			*VECTOR_PUSH(&paths.list) = paths.wanted;
		}
		path_of_node[node] = path;
		for (enum side side = 0; side < SIDE_COUNT && tree->profiles[side]; side++)
			paths.list.items[path].total[side] += tree->total[side][node];
	}
	hash_index_deinit(&index);
	return paths.list.items;
}

// The smallest `grade` for which the path has 2^-grade of its root, on either side.
static uint8_t grade_of(const struct call_path *path, const struct call_path *root)
{
	int grade = path == root ? 0 : GRADES;
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		if (path->total[side])
			grade = MIN(grade,
				    -ilogb((double)path->total[side] / (double)root->total[side]));
	}
	return (uint8_t)grade;
}

// Grades every node, and returns the last grade that may stay.
static unsigned grade_nodes(const struct flame_tree *tree, uint32_t most_nodes, uint8_t *grades)
{
	g_autofree uint32_t *path_of_node = g_new(uint32_t, tree->stacks.node_count);
	g_autofree struct call_path *paths = join_threads(tree, path_of_node);
	size_t counts[GRADES + 1] = { 0 };
	for (uint32_t node = 0, root = 0; node < tree->stacks.node_count; node++) {
		root = tree->stacks.nodes[node].depth ? root : node;
		grades[node] =
			tree->stacks.nodes[node].id == tree->labels->folded
				? GRADES
				: grade_of(&paths[path_of_node[node]], &paths[path_of_node[root]]);
		counts[grades[node]]++;
	}
	unsigned last = 0, grade = 1;
	for (size_t kept = counts[0]; grade < GRADES && kept + counts[grade] <= most_nodes;
	     grade++) {
		kept += counts[grade];
		last = counts[grade] ? grade : last;
	}
	return last;
}

// A "[folded]" directly follows its parent, whatever the order of labels says.
static struct stack_tree fold_nodes(const struct flame_tree *tree, const uint8_t *grades,
				    unsigned last_grade, uint32_t *moves)
{
	const struct stack_tree *old = &tree->stacks;
	bool *loses_child = g_new0(bool, old->node_count);
	for (uint32_t node = 0; node < old->node_count; node++) {
		if (grades[node] > last_grade)
			loses_child[old->nodes[node].parent] = true;
	}
	struct stack_tree thin = { .nodes = g_new(struct stack_node, old->node_count) };
	for (uint32_t node = 0; node < old->node_count; node++) {
		struct stack_node copy = old->nodes[node];
		if (grades[node] > last_grade) {
			moves[node] = moves[copy.parent] + (grades[copy.parent] <= last_grade);
			continue;
		}
		moves[node] = thin.node_count;
		copy.parent = copy.depth ? moves[copy.parent] : NO_NODE;
		thin.nodes[thin.node_count++] = copy;
		if (loses_child[node])
			thin.nodes[thin.node_count++] =
				(struct stack_node){ tree->labels->folded, moves[node],
						     copy.depth + 1 };
	}
	g_free(loses_child);
	return thin;
}

double flame_tree_thin(struct flame_tree *tree, uint32_t most_nodes, uint32_t **moves)
{
	g_autofree uint8_t *grades = g_malloc(tree->stacks.node_count);
	unsigned last_grade = grade_nodes(tree, most_nodes, grades);
	*moves = g_new(uint32_t, tree->stacks.node_count);
	struct stack_tree thin = fold_nodes(tree, grades, last_grade, *moves);
	for (enum side side = 0; side < SIDE_COUNT && tree->profiles[side]; side++) {
		uint64_t *self = new_weights(NULL, &thin);
		for (uint32_t node = 0; node < tree->stacks.node_count; node++)
			self[(*moves)[node]] += tree->self[side][node];
		g_free(tree->self[side]);
		g_free(tree->total[side]);
		tree->self[side] = self;
		tree->total[side] = sum_up(NULL, &thin, self);
	}
	stack_tree_deinit(&tree->stacks);
	tree->stacks = thin;
	return ldexp(1, -(int)last_grade);
}
