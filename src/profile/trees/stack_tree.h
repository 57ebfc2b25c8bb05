// Stacks as a prefix tree, laid out so that it depends only on their content.
#pragma once

#include "base/threads/pool.h"
#include "base/vector.h"
#include "profile/profile.h"

#define NO_NODE UINT32_MAX

struct stack_node {
	uint32_t id;	 // What the frame is, in the caller's numbering.
	uint32_t parent; // NO_NODE at a root.
	uint32_t depth;	 // 0 at a root.
};

// A node comes before all below it, and siblings are in the order of their ids.
struct stack_tree {
	struct stack_node *nodes;
	uint32_t node_count;
	uint32_t *node_of_stack; // Where each stack ends; NO_NODE for an empty one.
};

typedef VECTOR(uint32_t) id_list;
// Appends the ids of a stack's frames, outermost first. Any worker may call it.
typedef void stack_getter(const void *context, size_t stack, id_list *out);

struct stack_tree stack_tree_build(struct pool *pool, size_t stack_count, stack_getter *spell,
				   const void *context);
void stack_tree_deinit(struct stack_tree *tree);

// The ids below `id_count` that some node has, in order, and the inverse of that list.
struct used_ids {
	uint32_t *ids, *rank_of_id;
	uint32_t count;
};

struct used_ids stack_tree_used_ids(const struct stack_tree *tree, uint32_t id_count);
void used_ids_deinit(struct used_ids *used);

// An id for each frame of each location of a profile, outermost first, for the caller to fill in.
struct frame_ids {
	uint32_t *ids;
	size_t *first; // By location, and one more.
};

struct frame_ids frame_ids_create(const struct profile *profile);
void frame_ids_deinit(struct frame_ids *frames);
// An entry without a stack has the frames of its sampled instruction.
void frame_ids_of_stack(const struct frame_ids *frames, const struct profile_entry *entry,
			id_list *out);
