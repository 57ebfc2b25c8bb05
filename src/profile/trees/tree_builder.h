// Grows a tree from its root, so that a branch is weighed before it is built.
//
// A *strand* is the part of one stack that is still to be placed. Strands that have come through
// the same addresses form a *bundle*, which passes all the inlined frames of an address at once.
// When they are used up, the bundle is split by its strands' next address. A node is the bundles
// that have come through the same frames.
// Threads: a builder is one thread's. Bundles have no strand in common, so builders may share
// sides.
#pragma once

#include "profile/trees/call_forest.h"

struct weight {
	uint64_t samples, period;
};

// Stacks lie all over memory, so a strand carries its next few addresses with it.
#define WINDOW 5

struct strand {
	struct weight weight;
	const uint32_t *next;	 // In the stack, after the window.
	uint32_t left;		 // From there on.
	uint32_t window[WINDOW]; // Locations; the one past the profile's last stands for the end.
};

struct bundle {
	struct weight weight;
	uint32_t first, count;	    // Of the strands.
	uint32_t slot, frames_left; // At its current address.
	uint8_t side;		    // Which of the two arrays holds the strands.
	uint8_t used;		    // Of their windows.
};

// The strands with one next address, or the bundles with one next frame.
struct group {
	struct weight weight;
	uint32_t key, count, next;
};

struct grouping {
	uint32_t *number_plus_one; // By key. All 0 between uses.
	VECTOR(struct group) groups;
};

// A node whose children are not known yet.
struct bud {
	struct call_node *node;
	size_t first, count; // Of the bundles.
};

struct child {
	struct group *group;
	struct code_site site;
};

struct tree_builder {
	const struct call_forest *forest;
	int step; // Through a stack, and through the frames of an address.
	uint32_t end_mark;
	struct strand *sides[2];       // A split moves strands to the same range of the other.
	VECTOR(struct strand) room;    // For the sides, unless they are another builder's.
	VECTOR(struct bundle) bundles; // Of the buds, in their order.
	VECTOR(struct bundle) ready;   // Of the bud that is opening; each has a next frame.
	VECTOR(struct bud) buds;
	VECTOR(struct child) children;
	struct grouping by_address, by_frame;
};

struct tree_builder *tree_builder_create(const struct call_forest *forest);
void tree_builder_destroy(struct tree_builder *builder);

void tree_builder_make_room(struct tree_builder *builder, size_t strands);
// Turns that range of a row's seeds into the same range of strands, and those into ready bundles.
void tree_builder_plant(struct tree_builder *builder, uint32_t wanted_row, uint32_t first,
			uint32_t end);
void tree_builder_make_ready(struct tree_builder *builder, const struct bundle *bundles,
			     size_t count);
// Makes the node's children from the ready bundles, and leaves a bud for each.
void tree_builder_branch(struct tree_builder *builder, struct call_node *node, struct arena *arena);
// Makes all that is below the node from the ready bundles.
void tree_builder_finish(struct tree_builder *builder, struct call_node *node, struct arena *arena);

// The last one. Its bundles can be read until the next branching.
static inline struct bud tree_builder_take_bud(struct tree_builder *builder)
{
	struct bud bud = builder->buds.items[--builder->buds.count];
	builder->bundles.count = bud.first;
	return bud;
}
