// To clear fresh memory is mostly page faults, which all workers can take at once.
// Threads: as pool_for().
#pragma once

#include "base/threads/pool.h"

// As pages_alloc_zeroed().
void *parallel_alloc_zeroed(struct pool *pool, size_t size);
