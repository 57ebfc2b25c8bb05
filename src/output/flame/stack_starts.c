#include "output/flame/stack_starts.h"

#include <math.h>

// A start is one side's if its share there is this many times that on the other.
#define ONE_SIDED 4.0
#define ONE_SIDED_IF_INCOMPLETE 1.5
// Paths line up while no more than this share has changed its start.
#define MOST_MOVED 0.02

#define SHARED_START SIDE_COUNT

struct shares {
	double as_start[SIDE_COUNT]; // Of the stacks that start with a label.
	double self[SHARED_START + 1]
		   [SIDE_COUNT]; // Of those that end in it, by whose their start is.
};

struct stack_starts {
	const struct flame_tree *tree;
	struct shares *by_label; // All zero between calls.
	uint32_t top, end;	 // The nodes that are being looked at.
	uint32_t depth;		 // That of the starts.
};

struct stack_starts *stack_starts_create(const struct flame_tree *tree)
{
	struct stack_starts *starts = g_new0(struct stack_starts, 1);
	starts->tree = tree;
	starts->by_label = g_new0(struct shares, tree->labels->count);
	return starts;
}

void stack_starts_destroy(struct stack_starts *starts)
{
	g_free(starts->by_label);
	g_free(starts);
}

static struct shares *shares_at(const struct stack_starts *starts, uint32_t node)
{
	return &starts->by_label[starts->tree->stacks.nodes[node].id];
}

static double share_of_top(const struct stack_starts *starts, enum side side, uint64_t period)
{
	return percent_of(period, starts->tree->total[side][starts->top]) / 100;
}

static void weigh_starts(struct stack_starts *starts)
{
	const struct flame_tree *tree = starts->tree;
	for (uint32_t node = starts->top; node < starts->end; node++) {
		if (tree->stacks.nodes[node].depth != starts->depth)
			continue;
		for (enum side side = 0; side < SIDE_COUNT; side++)
			shares_at(starts, node)->as_start[side] +=
				share_of_top(starts, side, tree->total[side][node]);
	}
}

static unsigned owner_of_start(const struct stack_starts *starts, uint32_t node)
{
	const double *share = shares_at(starts, node)->as_start;
	bool is_incomplete = flame_tree_label(starts->tree, node)->kind == LABEL_INCOMPLETE;
	double factor = is_incomplete ? ONE_SIDED_IF_INCOMPLETE : ONE_SIDED;
	if (share[SIDE_SHOWN] > factor * share[SIDE_BASE])
		return SIDE_SHOWN;
	return share[SIDE_BASE] > factor * share[SIDE_SHOWN] ? SIDE_BASE : SHARED_START;
}

static void weigh_ends(struct stack_starts *starts)
{
	const struct flame_tree *tree = starts->tree;
	unsigned owner = SHARED_START;
	for (uint32_t node = starts->top; node < starts->end; node++) {
		if (tree->stacks.nodes[node].depth == starts->depth)
			owner = owner_of_start(starts, node);
		for (enum side side = 0; side < SIDE_COUNT; side++)
			shares_at(starts, node)->self[owner][side] +=
				share_of_top(starts, side, tree->self[side][node]);
	}
}

// What both sides have of a function, less what they have under the same kind of start.
static double moved_share(const struct shares *shares)
{
	double shown = 0, base = 0, in_line = 0;
	for (unsigned owner = 0; owner <= SHARED_START; owner++) {
		shown += shares->self[owner][SIDE_SHOWN];
		base += shares->self[owner][SIDE_BASE];
		in_line += fmin(shares->self[owner][SIDE_SHOWN], shares->self[owner][SIDE_BASE]);
	}
	return fmin(shown, base) - in_line;
}

static bool differ_at(struct stack_starts *starts, uint32_t top, uint32_t depth)
{
	const struct stack_tree *stacks = &starts->tree->stacks;
	starts->top = top;
	starts->depth = depth;
	for (starts->end = top + 1; starts->end < stacks->node_count &&
				    stacks->nodes[starts->end].depth > stacks->nodes[top].depth;)
		starts->end++;
	weigh_starts(starts);
	weigh_ends(starts);
	double moved = 0;
	for (uint32_t node = top; node < starts->end; node++) {
		moved += moved_share(shares_at(starts, node));
		*shares_at(starts, node) = (struct shares){ 0 };
	}
	return moved > MOST_MOVED;
}

static bool has_thread_names(const struct flame_tree *tree)
{
	return tree->stacks.node_count > 1 && flame_tree_label(tree, 1)->kind == LABEL_THREAD;
}

bool first_frames_differ(struct stack_starts *starts, uint32_t top)
{
	return differ_at(starts, top, has_thread_names(starts->tree) ? 2 : 1);
}

bool thread_names_differ(struct stack_starts *starts, uint32_t top)
{
	return has_thread_names(starts->tree) && differ_at(starts, top, 1);
}
