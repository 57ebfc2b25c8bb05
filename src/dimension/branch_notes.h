// A dimension that goes with a stack of branch_history.h: what the CPU noted of each branch in it.
// Threads: any.
#pragma once

#include "dimension/dimension.h"
#include "ingest/format/branch_flags.h"

enum branch_reach {
	REACH_FORWARD = 1 << 0,
	REACH_BACKWARD = 1 << 1,
	REACH_OTHER_PAGE = 1 << 2, // Of 4 KB, but within one of 2 MB.
	REACH_OTHER_HUGE_PAGE = 1 << 3,
};

// Compared as bytes, so it has no padding.
struct branch_note {
	uint32_t flags;
	uint32_t cycles_of_rounds; // These two are as in struct folded_branch.
	uint16_t more_rounds;
	uint16_t reach; // Of enum branch_reach.
};

// The target of branch number N is in the stack at `first_depth` + 2 N, and its source follows.
struct branch_notes {
	struct branch_note *items; // For g_free().
	size_t count;
	uint32_t first_depth;
};

extern const struct dimension branch_notes_dimension;

struct branch_notes branch_notes_of(struct label_value label);
