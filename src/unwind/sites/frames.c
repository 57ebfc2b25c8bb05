#include "unwind/sites/frames.h"

#define MOVE(array, to, from, count)                                                               \
	memmove(&(array)[to], &(array)[from], (count) * sizeof(*(array)))

void frames_push_gap(struct frames *frames, struct site_cache *cache)
{
	frames_push(frames, 0, site_cache_gap(cache), false);
}

static uint32_t boundary_after(uint32_t boundary, uint32_t first, uint32_t end)
{
	return boundary <= first ? boundary : first + 1 + (MAX(boundary, end) - end);
}

void frames_replace(struct frames *frames, uint32_t first, uint32_t end, uint64_t address,
		    const struct cached_site *site)
{
	uint32_t outer = frames->depth - end;
	MOVE(frames->addresses, first + 1, end, outer);
	MOVE(frames->sites, first + 1, end, outer);
	MOVE(frames->site_ids, first + 1, end, outer);
	MOVE(frames->is_interrupted, first + 1, end, outer);
	MOVE(frames->stack_pointers, first + 1, end, outer);
	frames->depth = first;
	frames_push(frames, address, site, false);
	frames->depth += outer;
	frames->recorded_depth = boundary_after(frames->recorded_depth, first, end);
	frames->seen_depth = boundary_after(frames->seen_depth, first, end);
}
