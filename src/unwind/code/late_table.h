// Some tables describe a frame only while it is whole, and not in its prologue and epilogue: those
// of clang for AArch64 before version 15, for one. Threads: any.
#pragma once

#include "arch/arch.h"
#include "symcache/symcache.h"

// Whether the site's `rule` has missed a change to the register that it starts from. Always false
// for CPUs whose code cannot be decoded backwards.
bool table_is_late(struct symcache *cache, const struct arch *arch, const struct site *site,
		   struct unwind_rule rule);
