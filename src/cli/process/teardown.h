// When a process ends, the kernel takes its pages back on one core. This hands back beforehand, on
// all cores, those that can go without harm: what is mapped of files, and what was freed.
// Threads: the one that created the pool.
#pragma once

#include "base/threads/pool.h"

void teardown_in_parallel(struct pool *pool);
