#include "support/general_walk.h"

#include "unwind/walk/walk.h"

bool fast_walks_are_refused;
atomic_size_t refused_fast_walks;

__typeof__(walk_fast) real_walk_fast __asm__("__real_walk_fast");
__typeof__(walk_fast) wrapped_walk_fast __asm__("__wrap_walk_fast");

bool wrapped_walk_fast(const struct walk *walk, struct frames *frames, enum stack_end *ret)
{
	if (!fast_walks_are_refused)
		return real_walk_fast(walk, frames, ret);
	refused_fast_walks++;
	return false;
}
