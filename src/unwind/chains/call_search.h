// What the machine code says of the way from one function to another.
#pragma once

#include "unwind/chains/functions.h"

// The ways by which the calls in a function can lead to a callee.
struct routes {
	// Calls of it, or of a stub or function that jumps on to it.
	uint32_t direct_calls;
	uint64_t return_offset; // Of the last of those.
	uint32_t indirect_calls;
	uint64_t indirect_return_offset; // Likewise.
	bool has_hidden_route; // Through functions without a frame, which a chain would not show.
	bool may_have_other_routes; // Through such functions, or other modules, that we cannot
				    // follow.
};

// Searches once for each pair.
struct routes call_search(struct function_table *table, struct function *caller,
			  const struct function *callee);

// Whether the code of `user`, which may be NULL, holds the address of `wanted`.
bool takes_address_of(struct function_table *table, const struct function *user,
		      const struct function *wanted);

// The function at a target of code in `module`. An import is looked for in the module of `wanted`,
// and in `module` itself. NULL if it is elsewhere, or chosen at run time and may not be `wanted`.
struct function *call_target(struct function_table *table, const struct module *module,
			     struct link target, const struct function *wanted);
