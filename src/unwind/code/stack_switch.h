// Finds the code that moves a thread to another stack, or to another place in its own: the end of a
// throw, longjmp(), swapcontext() and the switches of fibers. No unwind table describes the callers
// there. They go on as if nothing had moved, or name the place that is being jumped to.
// Only code and tables are asked, never names. Threads: any.
#pragma once

#include "arch/arch.h"
#include "symcache/symcache.h"

// Gives `rule`, the site's by its table, unless a switch makes that wrong.
struct unwind_rule stack_switch_correct_rule(struct symcache *cache, const struct arch *arch,
					     const struct site *site, struct unwind_rule rule);
