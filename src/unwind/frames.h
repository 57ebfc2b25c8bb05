// A stack while it is being found: the arrays behind struct stack.
#pragma once

#include "unwind/site_cache.h"

struct frames {
	uint32_t depth;
	uint32_t seen_depth; // Only of a stack that was stitched.
	uint64_t *addresses;
	const struct site **sites;
	uint32_t *site_ids;
	bool *is_interrupted;
	uint64_t *stack_pointers; // Only of the frames that a walk found.
};

// The caller sees to it that there is room.
static inline void frames_push(struct frames *frames, uint64_t address,
			       const struct cached_site *site, bool is_interrupted)
{
	uint32_t at = frames->depth++;
	frames->addresses[at] = address;
	frames->sites[at] = site->site;
	frames->site_ids[at] = site->id;
	frames->is_interrupted[at] = is_interrupted;
}
