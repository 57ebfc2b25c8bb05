// When a process ends, the kernel takes its pages back on one core. This hands back beforehand, on
// all cores, those that can go without harm: what is mapped of files, and what was freed.
// Threads: the one that created the pool.
#pragma once

#include <stdbool.h>

#include "base/threads/pool.h"

// It has a cost of its own, which a small process would not win back.
bool teardown_pays(const struct pool *pool);
void teardown_in_parallel(struct pool *pool);
