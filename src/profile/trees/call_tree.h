// The call trees under a report's rows. Branches below the threshold are never built.
// As in perf, a sample whose self time is the row's brings its whole stack; one that only passes
// through the row brings the rest of its stack from there on.
#pragma once

#include "profile/rows/rows.h"

enum call_order {
	ORDER_CALLER, // From the outermost frame inwards: a node's children are what it calls.
	ORDER_CALLEE, // From the sampled frame outwards.
};

// What makes two frames the same node. The last two need a profile with lines.
enum call_key {
	CALL_BY_FUNCTION,
	CALL_BY_SRCLINE,
	CALL_BY_ADDRESS,
};

struct call_tree_options {
	enum call_order order;
	enum call_key key;
	double least_percent; // Of the event's period.
	bool is_fractal;      // The threshold is of what a node's children have together instead.
	bool starts_at_row;   // Self samples too bring only the stack from the row's frame on.
	// A branch is cut once its frames have this much indentation in all, where each fork adds a
	// level. So its text is bounded, which else grows with the square of its depth. 0: never.
	uint32_t most_indentation;
};

struct call_node {
	struct code_site site; // Only what the key names holds for all of the node. Root: zeros.
	uint64_t samples, period;
	uint64_t own_samples, own_period; // Of the stacks that end here.
	const struct call_node *children; // Heaviest first.
	uint32_t child_count;
	uint32_t forks, indentation; // On the way from the root.
	bool is_cut;		     // Its children were left out for `most_indentation`.
};

// Whether all samples of a node go on to one child. Views show such a run without percentages.
static inline bool call_node_runs_on(const struct call_node *node)
{
	return node->child_count == 1 && node->children[0].samples == node->samples;
}

// Appends the node's printable name, as in "parse json.cpp:31 (inlined)".
void call_node_append_name(struct buffer *out, const struct call_node *node, enum call_key key,
			   const struct key_settings *settings);

// The threshold for the children of a node, which together have `onward_period`.
uint64_t call_tree_least_period(const struct row_table *table,
				const struct call_tree_options *options, uint64_t onward_period);

// One row's tree, for the first event of its table. The nodes are put in `arena`.
const struct call_node *call_tree_of_row(struct pool *pool, const struct row_table *table,
					 const struct row *row,
					 const struct call_tree_options *options,
					 struct arena *arena);

// For the trees of many rows: their stacks, gathered in one pass. It borrows the table.
// Threads: once it is made, any may build trees from it.
struct call_forest;

// Only for the rows that are `wanted`, which has a flag for each row of the table.
struct call_forest *call_forest_create(struct pool *pool, const struct row_table *table,
				       const bool *wanted, const struct call_tree_options *options);
void call_forest_destroy(struct call_forest *forest);
DEFINE_SCOPED(struct call_forest, call_forest_destroy)

// The root has the row's weight. It has no children if the row was not wanted. The nodes last as
// long as both `arena` and the forest.
const struct call_node *call_forest_tree(struct call_forest *forest, size_t row,
					 struct arena *arena);
