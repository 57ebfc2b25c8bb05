// Lets the threads that wait for something work meanwhile, most often on that very thing. The pool
// cannot do that, as its loops do not nest.
// Threads: any. One lock guards the open loops, of all caches.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Calls `task` once for each index below `count`, in rising order, here or on a thread that waits.
// That thread may be inside any `once`. So a task may run a loop of its own, but wait for nothing
// else that itself waits.
void for_each_with_help(size_t count, void (*task)(void *context, size_t index), void *context);

// `is_over` is called with the lock held. Whoever makes it true calls wake_helpers() afterwards.
void help_until(bool (*is_over)(void *context), void *context);
void wake_helpers(void);
