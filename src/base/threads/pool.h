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

// What more workers would not shorten, summed over the loops so far: the critical path.
struct pool_times {
	double loop_seconds;	  // Wall time. The rest of a run is serial.
	double serial_seconds;	  // CPU time of steps that workers can only take one at a time.
	double long_task_seconds; // CPU time of each loop's longest task, beyond those steps.
};

// Tasks are timed only from here on, as that costs a system call each.
void pool_start_timing(struct pool *pool);
// The calling thread's CPU time, or 0 if tasks are not timed. Any thread may ask.
double pool_task_clock(const struct pool *pool);
// For a loop whose tasks share out the work themselves, and so know better what was long. Any one
// of its tasks may call it at a time; the last call counts.
void pool_set_critical_path(struct pool *pool, double serial_seconds, double longest_seconds);
struct pool_times pool_times(const struct pool *pool);
