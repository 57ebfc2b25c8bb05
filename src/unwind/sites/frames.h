// A stack while it is being found: the arrays behind struct stack.
#pragma once

#include "unwind/sites/site_cache.h"

struct frames {
	uint32_t depth;
	uint32_t recorded_depth, seen_depth;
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

void frames_push_gap(struct frames *frames, struct site_cache *cache);
// Puts one frame in the place of those from `first` up to `end`, which may be none. It counts as
// recorded or unwound as the frame at `first` did.
void frames_replace(struct frames *frames, uint32_t first, uint32_t end, uint64_t address,
		    const struct cached_site *site);
