// Where BOLT takes a function's basic blocks to start. It drops the profile of a function with an
// edge into the middle of a block, so a start that is in doubt is left out.
#pragma once

#include "output/pgo/function_code.h"

// For each instruction, whether a block starts with it. For g_free().
bool *find_block_starts(const struct code_profile *profile, const struct counted_function *function,
			const struct function_code *code);
