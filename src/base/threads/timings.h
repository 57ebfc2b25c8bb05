// What --timings prints: the passes of a run, and how often its caches hit.
// Threads: only the pool's creator.
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/threads/pool.h"

struct pass_timing {
	const char *name;
	double wall_seconds, cpu_seconds;
	// The part that more workers would not shorten; see struct pool_times.
	double serial_seconds, long_task_seconds;
};

struct cache_timing {
	const char *name;
	uint64_t lookups, misses;
};

struct timings {
	GArray *passes; // Of struct pass_timing, in the order of their first end.
	GArray *caches; // Of struct cache_timing.
	const struct pool *pool;
	struct pass_timing last_end; // The clocks when the previous pass ended.
};

// The first pass, "start", is all that the process has done so far. Names must outlive the timings;
// equal names add up.
struct timings *timings_create(const struct pool *pool);
void timings_destroy(struct timings *timings);

// Ends a pass and starts the next, so that no time goes uncounted. Time outside pool_for() is
// serial.
void timings_end_pass(struct timings *timings, const char *name);
void timings_count_cache(struct timings *timings, const char *name, uint64_t lookups,
			 uint64_t misses);

// Wraps round, as a file's time can be anything.
static inline int64_t nanoseconds_of(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

double wall_seconds(void);
double thread_cpu_seconds(void);
