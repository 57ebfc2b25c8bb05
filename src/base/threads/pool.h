// The pthread pool that every parallel pass runs on.
// Threads: only the one that created the pool calls these, and never from inside a task. It works
//   along, as worker 0. What a task wrote is visible to all once the call has returned.
#pragma once

#include "base/error.h"

#define POOL_MOST_WORKERS 1024

struct pool;

struct error *pool_create(unsigned workers, struct pool **ret);
void pool_destroy(struct pool *pool);
DEFINE_SCOPED(struct pool, pool_destroy)

unsigned pool_size(const struct pool *pool);

// Calls `task` once for each index below `count`, handing the indexes out in rising order.
// `worker` is below pool_size() and tells per-worker state apart. Without a pool, any thread may
// call it, and does all as worker 0.
typedef void pool_task(void *context, size_t index, unsigned worker);
void pool_for(struct pool *pool, size_t count, pool_task *task, void *context);

// For loops over items too small to be a task each.
static inline size_t pool_task_count(size_t items, size_t per_task)
{
	return (items + per_task - 1) / per_task;
}

#define FOR_EACH_IN_TASK(item, task, per_task, items)                                              \
	for (size_t item = (task) * (per_task), end_of_task = MIN(items, item + (per_task));       \
	     item < end_of_task; item++)

// Wall time so far in which the workers could all be busy: the rest of a run is serial.
double pool_parallel_seconds(const struct pool *pool);
