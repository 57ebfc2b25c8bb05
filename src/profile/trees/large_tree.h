// Builds one row's call tree on all workers.
#pragma once

#include "profile/trees/call_forest.h"

// Whether so many of `all` paths are too many to leave to one worker.
bool paths_need_sharing(size_t paths, size_t all, unsigned workers);

// Makes all that is below `root`, in the forest's arena.
void large_tree_build(struct pool *pool, struct call_forest *forest, uint32_t wanted_row,
		      struct call_node *root);
