// What the frame pointer holds at a place in a function, by its unwind table and its code.
// Threads: the worker that owns the table.
#pragma once

#include "unwind/chains/functions.h"

// Of a site in user space; never FRAME_LAST. Looks nothing up that would move a cached site.
enum frame_state frame_state_at(struct function_table *table, const struct site *site);
