// Grows a tree from its root, so that a branch is weighed before it is built.
//
// A *path* is the part of one stack or bundle that is still to be placed. Paths that have come
// through the same addresses form a *path group*, which passes all the inlined frames of an address
// at once. When they are used up, the path group is split by its paths' next address. A node is the
// path groups that have come through the same frames. Where a bundle forks, its path gives way to
// one for each branch. So a path group has room for as many paths as it has entries.
// Threads: a builder is one thread's. Groups have no path in common, so builders may share sides.
#pragma once

#include "profile/trees/call_forest.h"

struct weight {
	uint64_t samples, period;
};

// Stacks lie all over memory, so a path carries its next few addresses with it.
#define WINDOW 4

struct path {
	struct weight weight;
	const uint32_t *next;	 // In the stack, after the window.
	uint16_t left;		 // From there on.
	uint16_t entry_count;	 // If it has several, it ends in a fork.
	uint32_t first_branch;	 // Of that fork.
	uint32_t window[WINDOW]; // Locations, and then a mark for its end or its fork.
};

struct path_group {
	struct weight weight;
	uint32_t first, count; // Of the paths.
	uint32_t entry_count;
	uint32_t slot, frames_left; // At its current address.
	uint8_t side;		    // Which of the two arrays holds the paths.
	uint8_t used;		    // Of their windows.
};

// The paths with one next address, or the path groups with one next frame.
struct bucket {
	struct weight weight;
	uint32_t key, count, entry_count, next;
};

struct bucket_set {
	uint32_t *number_plus_one; // By key. All 0 between uses.
	VECTOR(struct bucket) buckets;
};

// A node whose children are not known yet.
struct open_node {
	struct call_node *node;
	size_t first, count; // Of the path groups.
};

struct child {
	struct bucket *bucket;
	struct code_site site;
};

struct tree_builder {
	const struct call_forest *forest;
	int step;		      // Through a stack, and through the frames of an address.
	uint32_t end_mark, fork_mark; // Past the profile's locations.
	struct path *sides[2];	      // A split moves paths to the same range of the other.
	VECTOR(struct path) room;     // For the sides, unless they are another builder's.
	VECTOR(struct path_group) path_groups; // Of the open nodes, in their order.
	VECTOR(struct path_group) ready; // Of the open node that is opening; each has a next frame.
	VECTOR(struct open_node) open_nodes;
	VECTOR(struct child) children;
	struct bucket_set by_address, by_frame;
};

struct tree_builder *tree_builder_create(const struct call_forest *forest);
void tree_builder_destroy(struct tree_builder *builder);

void tree_builder_make_room(struct tree_builder *builder, size_t paths);
// Turns one of so many slices of a row's path starts into paths, and those into ready path groups.
void tree_builder_plant(struct tree_builder *builder, uint32_t wanted_row, size_t slice,
			size_t slices);
void tree_builder_make_ready(struct tree_builder *builder, const struct path_group *path_groups,
			     size_t count);
// Makes the node's children from the ready path groups, and leaves a open node for each.
void tree_builder_branch(struct tree_builder *builder, struct call_node *node, struct arena *arena);
// Makes all that is below the node from the ready path groups.
void tree_builder_finish(struct tree_builder *builder, struct call_node *node, struct arena *arena);

// The last one. Its path groups can be read until the next branching.
static inline struct open_node tree_builder_take_open_node(struct tree_builder *builder)
{
	struct open_node open_node = builder->open_nodes.items[--builder->open_nodes.count];
	builder->path_groups.count = open_node.first;
	return open_node;
}
