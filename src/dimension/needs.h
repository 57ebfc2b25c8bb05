// What a view needs of a profile besides dimensions. The less it asks for, the less is done per
// sample.
#pragma once

enum profile_needs {
	NEEDS_SYMBOLS = 1 << 0, // Without it no function has a name.
	NEEDS_STACKS = 1 << 1,
	NEEDS_MOMENTS = 1 << 2, // The time of every sample.
	// Each recorded branch counts in place of its sample, with the branch's source as its leaf.
	NEEDS_BRANCHES = 1 << 3,
	// Turns into the dimension `trace` if all events are tracepoints, or into branches with
	// their targets if they have branch stacks and no user stacks: what perf then sorts by.
	NEEDS_DEFAULT_KEYS = 1 << 4,
	NEEDS_DATA_MAPPINGS = 1 << 5,
	// A sample is an access to memory, and weighs its cost in place of its period.
	NEEDS_ACCESS_COSTS = 1 << 6,
	// Each of these makes it a profile of wall-clock time.
	NEEDS_STATES = 1 << 7,
	NEEDS_WAKERS = 1 << 8,
	NEEDS_WAKER_STACKS = 1 << 9,	// They are joined to the sleepers'.
	NEEDS_BRANCH_HISTORY = 1 << 10, // Stacks start with the branches that led to the sample.
};

#define NEEDS_OF_WALL_TIME (NEEDS_STATES | NEEDS_WAKERS | NEEDS_WAKER_STACKS)
