// Finds the code that moves a thread to another stack, or to another place in its own: the end of a
// throw, longjmp(), swapcontext() and the switches of fibers. No unwind table describes the callers
// there. They go on as if nothing had moved, or name the place that is being jumped to.
// Only code and tables are asked, never names. Threads: any, each with its own
// `searched`.
#pragma once

#include "arch/arch.h"
#include "base/vector.h"
#include "symcache/symcache.h"

// What one worker has seen of a module's code, so that neighbouring sites need not read it again.
struct searched_code {
	VECTOR(uint8_t) blocks; // For g_free().
};

// Gives `rule`, the site's by its table, unless a switch makes that wrong.
struct unwind_rule stack_switch_correct_rule(struct symcache *cache, const struct arch *arch,
					     struct searched_code *searched,
					     const struct site *site, struct unwind_rule rule);
