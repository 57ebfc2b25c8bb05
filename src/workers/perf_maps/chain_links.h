// What the recorded chains show of the code in perf maps, for skipped_callers.h and
// frame_habits.h.
// Threads: each worker has links of its own, which one thread then adds up.
#pragma once

#include "base/containers/hash_index.h"
#include "symcache/symcache.h"
#include "unwind/sites/stack.h"

struct chain_link {
	const struct site *inner, *outer;
	uint64_t count;
};

struct sampled_site {
	const struct site *site;
	uint64_t count;
	uint64_t broken; // How many of the chains lead from it to no code.
};

// How often each site stood right below another, where one of the two is of a perf map.
struct chain_links {
	struct hash_index index;
	VECTOR(struct chain_link) all;
	VECTOR(struct sampled_site) leaves; // By site id.
};

void chain_links_init(struct chain_links *links);
void chain_links_deinit(struct chain_links *links);
void chain_links_add_stack(struct chain_links *links, const struct stack *stack);
void chain_links_add_all(struct chain_links *links, const struct chain_links *others);
