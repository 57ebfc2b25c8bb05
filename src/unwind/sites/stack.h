// One sample's stack, as the unwinder gives it.
#pragma once

#include "base/code/stack_end.h"
#include "symcache/symcache.h"

// No record holds as many frames, so by default stacks are whole.
#define LARGEST_MAX_STACK 16384

// Innermost frame first. The arrays are the unwinder's, and hold until it is used again.
struct stack {
	uint32_t depth;
	uint32_t recorded_depth; // This many frames are from the recorded chain; the rest are
				 // unwound.
	uint32_t seen_depth;	 // Frames beyond this many were borrowed by stitching.
	// As perf shows them: an unwound caller is its return address minus 1, a recorded one is
	// not.
	const uint64_t *addresses;
	const struct site *const *sites;
	const uint32_t *site_ids;
	// Set on an unwound frame that is no call: the first, a signal frame and the one it
	// interrupted.
	const bool *is_interrupted;
	// Of each unwound frame. NULL unless the unwinder walked a stack copy.
	const uint64_t *stack_pointers;
	enum stack_end end;
};
