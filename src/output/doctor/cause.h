// The reasons why a sample may lack callers, names or lines.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum cause {
	CAUSE_NONE,
	// These cost callers.
	CAUSE_NO_CALL_GRAPH,
	CAUSE_NO_USER_FRAMES,
	CAUSE_BROKEN_CHAIN,
	CAUSE_SHORT_CHAIN,
	CAUSE_IN_EXEC,
	CAUSE_DEPTH_LIMIT,
	CAUSE_CHAIN_FULL,
	CAUSE_LBR_FULL,
	CAUSE_GAP,
	CAUSE_COPY_TOO_SMALL,
	CAUSE_NOT_COPIED,
	CAUSE_ON_OTHER_STACK,
	CAUSE_SWITCHING,
	CAUSE_NO_UNWIND_DATA,
	CAUSE_BAD_UNWIND_DATA,
	CAUSE_UNSUPPORTED_CPU,
	// These cost callers and names.
	CAUSE_FILE_MISSING,
	CAUSE_FILE_UNREADABLE,
	CAUSE_BUILD_ID_DIFFERS,
	CAUSE_UNMAPPED,
	// These cost names.
	CAUSE_KERNEL_HIDDEN,
	CAUSE_OUTSIDE_KERNEL,
	CAUSE_NO_KERNEL_SYMBOLS,
	CAUSE_NO_JIT_NAMES,
	CAUSE_AMBIGUOUS,
	CAUSE_UNVERIFIED,
	CAUSE_NO_PYTHON_FUNCTIONS,
	CAUSE_STRIPPED,
	CAUSE_NO_SYMBOL,
	CAUSE_IDENTICAL_CODE,
	// These cost inline frames and lines.
	CAUSE_NO_DEBUG_INFO,
	CAUSE_NO_UNIT,
	CAUSE_DEBUG_FILE_MISSING,
	CAUSE_DEBUG_INFO_DAMAGED,
	// These cost whole samples.
	CAUSE_LOST,
	CAUSE_UNREADABLE,
	CAUSE_COUNT,
};

static inline bool cause_drops_samples(enum cause cause)
{
	return cause >= CAUSE_LOST;
}

typedef uint64_t cause_set;
_Static_assert(CAUSE_COUNT <= 64, "a cause_set has a bit for each");

static inline cause_set cause_bit(enum cause cause)
{
	return (cause_set)1 << cause;
}

struct cause_text {
	const char *key; // For scripts: it never changes.
	const char *title;
	const char *costs;
};

const struct cause_text *cause_text(enum cause cause);
