#include "unwind/chains/sampled_leaf.h"

#include "unwind/chains/call_search.h"

// The thread may have returned to the sampled function's caller, and have called another from
// there.
#define FRAMES_THAT_MAY_HAVE_CALLED 2

static struct function *function_of_frame(struct function_table *functions,
					  const struct frames *frames, uint32_t level)
{
	return function_of_site(functions, frames->sites[level], frames->site_ids[level]);
}

// Puts the call of `callee` in the place of the frames up to the one at `level`, if that has any.
static bool return_to_call(struct function_table *functions, const struct function *callee,
			   uint32_t level, struct frames *frames)
{
	const struct site *later = frames->sites[level];
	struct function *caller = function_of_frame(functions, frames, level);
	if (!caller)
		return false;
	struct routes routes = call_search(functions, caller, callee);
	if (!routes.direct_calls)
		return false;
	bool knows_call = routes.direct_calls == 1;
	uint64_t offset = knows_call ? routes.return_offset : caller->code->prologue;
	frames_replace(frames, 0, level + 1, frames->addresses[level] - later->offset + offset,
		       site_cache_at(functions->cache, caller->module, offset, knows_call));
	return true;
}

// Returns how many of the frames, as they then are, the sampled one replaces.
static uint32_t find_callers(struct function_table *functions, const struct site *leaf,
			     uint32_t first, struct frames *frames)
{
	const struct function *function = function_of_site(functions, leaf, leaf->id);
	// Code without names is not told apart.
	if (!function && frames->sites[first]->module == leaf->module &&
	    !function_of_frame(functions, frames, first))
		return first + 1;
	for (uint32_t level = first; function && level < frames->depth; level++) {
		if (function_of_frame(functions, frames, level) == function)
			return level + 1;
		if (level < first + FRAMES_THAT_MAY_HAVE_CALLED &&
		    return_to_call(functions, function, level, frames))
			return 0;
	}
	// The later function need not be a caller, unless it is what entered the kernel.
	bool stays = leaf->module->in_kernel && !frames->sites[first]->module->in_kernel;
	uint32_t dropped = stays ? 0 : first + 1;
	if (dropped < frames->depth && frames->sites[dropped]->module == module_gap())
		dropped++;
	frames_replace(frames, 0, dropped, 0, site_cache_gap(functions->cache));
	return 0;
}

void sampled_leaf_join(struct function_table *functions, struct cached_site leaf, uint64_t address,
		       struct frames *frames)
{
	uint32_t first = 0;
	while (!leaf.module->in_kernel && first + 1 < frames->depth &&
	       frames->sites[first]->module->in_kernel)
		first++;
	frames_replace(frames, 0, find_callers(functions, leaf.site, first, frames), address,
		       &leaf);
}
