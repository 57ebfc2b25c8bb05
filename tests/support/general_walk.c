#include "support/general_walk.h"

#include "unwind/look_ahead.h"

bool fast_walks_are_refused;
atomic_size_t refused_fast_walks, early_walks_taken;

__typeof__(walk_fast) real_walk_fast __asm__("__real_walk_fast");
__typeof__(walk_fast) wrapped_walk_fast __asm__("__wrap_walk_fast");

bool wrapped_walk_fast(const struct walk *walk, struct frames *frames, enum stack_end *ret)
{
	if (!fast_walks_are_refused)
		return real_walk_fast(walk, frames, ret);
	refused_fast_walks++;
	return false;
}

__typeof__(look_ahead_take) real_look_ahead_take __asm__("__real_look_ahead_take");
__typeof__(look_ahead_take) wrapped_look_ahead_take __asm__("__wrap_look_ahead_take");

const struct early_walk *wrapped_look_ahead_take(struct look_ahead *ahead,
						 const struct chunk_item *item)
{
	const struct early_walk *walk =
		fast_walks_are_refused ? NULL : real_look_ahead_take(ahead, item);
	early_walks_taken += walk != NULL;
	return walk;
}
