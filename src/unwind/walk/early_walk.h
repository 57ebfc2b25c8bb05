// A walk waits for memory at each frame, as one return address tells where the next is. Many walks
// that take turns hide each other's waits, so samples are walked together, before they are asked
// for. An early walk ends as walk_fast() would, or gives up: it follows only plain rules.
// Threads: one worker's.
#pragma once

#include "unwind/walk/walk.h"

#define MOST_EARLY_WALKS 32
#define MOST_EARLY_FRAMES 255
#define CALL_SLOTS 4096

// Of a 64-bit thread.
struct early_walk {
	// The caller sets these, and the walk moves the registers on. Two are known by where they
	// are in the sample: the next address is still on its way from memory, and few rules need
	// `fp`.
	const unaligned_u64 *pc, *fp;
	uint64_t sp;
	uint64_t address_mask;
	struct stack_copy copy;
	struct code_context context;

	uint64_t space_serial;
	uint64_t sought; // The address whose site is on its way. `context` has its mapping.
	bool has_ended;	 // Else it gave up.
	enum stack_end end;
	uint32_t depth;
	struct early_frame {
		uint64_t address, sp;
		const struct site *site;
		uint32_t site_id;
	} frames[MOST_EARLY_FRAMES];
};

// Samples fall anywhere, but they come through few calls. This leads from a call's run-time address
// straight to its rule, and is small enough to stay in the CPU's caches. It starts as zeros.
struct call_cache {
	struct cached_call {
		uint64_t address, space_serial;
		const struct site *site;
		uint32_t site_id;
		struct unwind_rule rule;
	} slots[CALL_SLOTS];
};

struct early_limits {
	uint32_t max_stack; // Not 0.
	// Only for samples that are sure to be wanted: the rule of a new site may take a search for
	// a debug file, with its download and its warnings.
	bool may_add_sites;
};

void early_walks_run(struct early_walk *walks, size_t count, struct site_cache *sites,
		     struct call_cache *calls, struct early_limits limits);
// For one that has ended.
void early_walk_push_frames(const struct early_walk *walk, struct frames *frames);
