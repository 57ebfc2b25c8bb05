// Finds what a memory operand refers to. Where no variable is in its base register, the search goes
// backwards through the function, to wherever that register was given its value. All ways there
// must agree.
// Threads: for the one that holds the handle.
#pragma once

#include "symcache/image.h"
#include "symcache/types/flow_graph.h"
#include "symcache/types/type_table.h"
#include "symcache/types/variables.h"

struct typed_function {
	struct image *image;
	struct demangler *demangler;
	uint64_t shift; // From an address to the image's offset.
	struct type_table *types;
	struct flow_graph code;
	struct variables locals;
	const struct variables *statics; // NULL if the function has no debug data.
};

// For the operand of the instruction with that index.
struct typed_place operand_search(const struct typed_function *function, uint32_t index);
