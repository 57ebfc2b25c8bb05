// What the gathering of stacks hands to the building of trees. Private to the two.
#pragma once

#include <pthread.h>

#include "base/vector.h"
#include "profile/rows/row_identities.h"
#include "profile/trees/call_tree.h"

#define WHOLE_STACK UINT32_MAX

// An entry that takes part in a row's tree, from `depth` in its stack or with the WHOLE_STACK.
struct path_start {
	uint32_t entry, depth;
};

struct path_start_list {
	VECTOR(struct path_start) path_starts;
};

struct forest_worker {
	_Alignas(CACHE_LINE) struct path_start_list
		*lists; // By wanted row; NULL if it gathered nothing.
	struct visits visits;
};

struct call_forest {
	const struct row_table *table;
	struct call_tree_options options;
	struct site_classes nodes;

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

size_t forest_path_start_count(const struct call_forest *forest, uint32_t wanted_row);
struct tree_builder *forest_borrow_builder(struct call_forest *forest);
void forest_return_builder(struct call_forest *forest, struct tree_builder *builder);
