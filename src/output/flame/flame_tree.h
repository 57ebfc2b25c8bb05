// What a flame graph shows: a root for each event, the names of threads below it, and then calls.
// Ownership: it borrows from its profiles.
#pragma once

#include "profile/trees/labels.h"
#include "profile/trees/stack_tree.h"

#define ALL_EVENTS UINT32_MAX

struct flame_options {
	const struct profile *profiles[SIDE_COUNT]; // The base may be NULL.
	uint32_t event;				    // Of the shown profile, or ALL_EVENTS.
	bool omits_thread_names;
	bool joins_small_threads; // Of many names, those with little of `event` share one box.
	label_rewriter *rewrite;  // May be NULL.
};

struct flame_tree {
	const struct profile *profiles[SIDE_COUNT];
	struct label_table *labels;
	// Its ids are labels, and its stacks are the entries of one side after the other.
	struct stack_tree stacks;
	uint64_t *self[SIDE_COUNT], *total[SIDE_COUNT]; // Periods by node; NULL for a missing base.
};

struct flame_tree *flame_tree_create(struct pool *pool, const struct flame_options *options);
void flame_tree_destroy(struct flame_tree *tree);
DEFINE_SCOPED(struct flame_tree, flame_tree_destroy)

static inline const struct label *flame_tree_label(const struct flame_tree *tree, uint32_t node)
{
	return &tree->labels->labels[tree->stacks.nodes[node].id];
}

// Folds the call paths with the smallest shares of their event into a child "[folded]" of the nodes
// that stay, at most about `most_nodes`. No total of those changes. Returns the share that a path
// needs to stay, and for g_free() in `*moves` the new node of each old one. `node_of_stack` goes.
double flame_tree_thin(struct flame_tree *tree, uint32_t most_nodes, uint32_t **moves);
