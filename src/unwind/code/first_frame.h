// Tells by its code the first frame of a thread or fiber that has neither a table nor a symbol.
#pragma once

#include "unwind/code/code_flow.h"

// For an address that follows no call: whether it is where a fiber's function is made to return.
bool first_frame_ends_fiber(const struct code_query *query);
// Whether the code is the child's side of clone().
bool first_frame_starts_thread(const struct code_query *query);
