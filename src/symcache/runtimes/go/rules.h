// Unwind rules for Go's code, from the sizes of its frames and what we know of its runtime.
// Threads: any.
#pragma once

#include "symcache/cfi/unwind_rule.h"
#include "symcache/runtimes/go/table.h"

// `name` is the function's at that address, or NULL. It is all there is to go by in a program whose
// table we cannot read. `arch` may be NULL. False leaves it to the binary's CFI.
bool go_rule_find(const struct go_table *table, const struct arch *arch, uint64_t address,
		  const char *name, struct unwind_rule *rule);
