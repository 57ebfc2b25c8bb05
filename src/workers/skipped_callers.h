// Where a function has given up its frame, a chain of frame pointers skips its caller. A perf map
// has no instructions to tell those places by, but the other chains of the recording do:
//
//	a sample at A, in f:	f <- R		suspect, if no chain has a return address of f there
//	other samples:		g <- R		so the call before R leads to g,
//				f <- g		which calls f
//
// The third line is not needed if f is met below R only a few times, at a few addresses.
// A call through a pointer may lead to both, so it takes half of the samples at A to be suspect.
// Threads: each worker has links of its own, which one thread then adds up and judges.
#pragma once

#include "base/containers/hash_index.h"
#include "symcache/symcache.h"
#include "unwind/sites/stack.h"

// How often each site stood right below another, where one of the two is of a perf map.
struct chain_links {
	struct hash_index index;
	VECTOR(struct chain_link) all;
};

void chain_links_init(struct chain_links *links);
void chain_links_deinit(struct chain_links *links);
void chain_links_add_stack(struct chain_links *links, const struct stack *stack);
void chain_links_add_all(struct chain_links *links, const struct chain_links *others);

struct code_address {
	int32_t pid;
	uint64_t address;
};

// The struct code_address at which chains skip a caller.
GArray *skipped_callers_find(struct symcache *cache, const struct chain_links *links);
bool code_addresses_have(GArray *addresses, struct code_address wanted);
