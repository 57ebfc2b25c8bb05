// What the branches in a row, and in each node of its tree, add up to. For a profile with the
// dimension of branch_notes.h.
// Threads: any, as the table and the forest are only read.
#pragma once

#include "dimension/branch_notes.h"
#include "profile/trees/call_tree.h"

struct branch_counts {
	// Of the branches that led here.
	uint64_t arrivals, predicted, mispredicted, aborts;
	uint16_t types;			   // A bit for each.
	uint16_t reach, conditional_reach; // Of enum branch_reach.
	// Of those that left from here. A timed one has a number of cycles.
	uint64_t departures, timed, cycles;
	uint64_t more_rounds, cycles_of_rounds;
};

// For each row, those of the samples whose self time it has. For g_free().
struct branch_counts *branch_counts_of_rows(const struct row_table *table);

// Which entries make up each tree of the forest, which it borrows.
struct branch_forest *branch_forest_create(const struct call_forest *forest);
void branch_forest_destroy(struct branch_forest *all);
// From a node to its counts, for the tree that the forest has given for that row.
GHashTable *branch_counts_of_nodes(const struct branch_forest *all, const struct row *row,
				   const struct call_node *root);
