// What the gathering of stacks hands to the building of trees. Private to this folder.
#pragma once

#include <pthread.h>

#include "base/vector.h"
#include "profile/rows/visits.h"
#include "profile/trees/call_tree.h"

// A bundle that takes part in a row's tree, or without bundles an entry.
struct path_start {
	uint32_t source;
	uint32_t entries_before; // In its list.
	uint32_t frame;		 // Where the row is, among the frames of a bundle that passes it.
};

struct path_start_list {
	VECTOR(struct path_start) path_starts;
	uint32_t entry_count;
};

enum path_kind {
	WHOLE_STACKS,
	FROM_THE_ROW,
	PATH_KINDS,
};

struct forest_worker {
	// By wanted row; NULL if it gathered nothing.
	_Alignas(CACHE_LINE) struct path_start_list (*lists)[PATH_KINDS];
	struct visits visits;
};

struct call_forest {
	const struct row_table *table;
	struct call_tree_options options;
	struct site_classes nodes;
	// In the order of the trees. NULL without children: too little of each stack is looked at.
	struct bundles *bundles;

	// The wanted rows.
	struct hash_index index;
	VECTOR(uint64_t) identities;
	bool *class_is_wanted;

	struct forest_worker *workers;
	unsigned worker_count;

	struct call_node **large_trees; // By wanted row; NULL for one that is built on demand.
	struct arena arena;		// Of the large trees.

	pthread_mutex_t lock; // Guards `idle_builders`.
	VECTOR(struct tree_builder *) idle_builders;
};

// The values that tell nodes apart, and order those of equal weight.
#define NODE_VALUES 2
void node_values(const void *forest, const struct code_site *site, struct key_value *values);

// The number of entries that take part in the row's tree.
size_t forest_entry_count(const struct call_forest *forest, uint32_t wanted_row);
struct tree_builder *forest_borrow_builder(struct call_forest *forest);
void forest_return_builder(struct call_forest *forest, struct tree_builder *builder);
