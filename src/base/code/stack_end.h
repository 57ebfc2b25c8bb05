// The ways that the search for a sample's callers can end.
#pragma once

#include <stdbool.h>

enum stack_end {
	STACK_RECORDED,	      // Nothing was unwound: the chain is the recorded one, if any.
	STACK_COMPLETE,	      // It reached its thread's first frame.
	STACK_STITCHED,	      // It was cut, and other samples of its thread completed it.
	STACK_IN_EXEC,	      // The thread was replacing its program, so its callers are gone.
	STACK_AT_LIMIT,	      // It is as deep as the user asked for.
	STACK_CHAIN_FULL,     // The kernel stopped at the most frames that it may record.
	STACK_CHAIN_SHORT,    // The recorded chain stops where the thread cannot have started.
	STACK_LBR_FULL,	      // The CPU holds no more calls, and has dropped the outer ones.
	STACK_COPY_TOO_SMALL, // The rest lies beyond a full stack copy.
	STACK_NOT_COPIED,     // The kernel could not copy the part of the stack that was needed.
	STACK_ON_OTHER_STACK, // The thread had switched stacks, as for a signal's handler.
	STACK_SWITCHING,      // The thread was between two stacks, or two places in one.
	STACK_UNMAPPED,	      // An address lies in no mapping of code.
	STACK_FILE_MISSING,
	STACK_BUILD_ID_DIFFERS,
	STACK_NO_UNWIND_DATA,
	STACK_BAD_UNWIND_DATA, // A rule could not be followed, or led backwards.
	STACK_UNSUPPORTED_CPU,
	STACK_END_COUNT,
};

static inline bool stack_end_is_incomplete(enum stack_end end)
{
	return end >= STACK_AT_LIMIT;
}

// All of its frames are from the chain that the kernel recorded.
static inline bool stack_end_is_recorded(enum stack_end end)
{
	return end == STACK_RECORDED || (end >= STACK_CHAIN_FULL && end <= STACK_LBR_FULL);
}

// The callers were there, but the sample does not hold them.
static inline bool stack_end_lacks_copy(enum stack_end end)
{
	return end >= STACK_COPY_TOO_SMALL && end <= STACK_ON_OTHER_STACK;
}

// A few words, as in "stack copy too small".
const char *stack_end_name(enum stack_end end);
