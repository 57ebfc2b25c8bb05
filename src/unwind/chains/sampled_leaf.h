// A precise event notes the instruction at which it happened, but the stack is taken a little
// later, when the interrupt arrives. By then the thread may have returned, called on, or entered
// the kernel.
#pragma once

#include "unwind/chains/functions.h"
#include "unwind/sites/frames.h"

// Makes `leaf`, the site of the sampled `address`, the first of `frames`, which are not empty.
// Drops the frames that came after the sample. Adds at most two.
void sampled_leaf_join(struct function_table *functions, struct cached_site leaf, uint64_t address,
		       struct frames *frames);
