#include "base/threads/timings.h"

#include <string.h>
#include <time.h>

static double seconds_on(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double wall_seconds(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

double thread_cpu_seconds(void)
{
	return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

static struct pass_timing read_clocks(const struct pool *pool)
{
	double now = wall_seconds();
	struct pool_times times = pool_times(pool);
	return (struct pass_timing){
		.wall_seconds = now,
		.cpu_seconds = seconds_on(CLOCK_PROCESS_CPUTIME_ID),
		.serial_seconds = now - times.loop_seconds + times.serial_seconds,
		.long_task_seconds = times.long_task_seconds,
	};
}

struct timings *timings_create(const struct pool *pool)
{
	struct timings *timings = g_new(struct timings, 1);
	*timings = (struct timings){
		.passes = g_array_new(FALSE, TRUE, sizeof(struct pass_timing)),
		.caches = g_array_new(FALSE, TRUE, sizeof(struct cache_timing)),
		.pool = pool,
		.last_end = read_clocks(pool),
	};
	// No clock tells when a process started to better than a tick, but so far it had one
	// thread.
	double spent = timings->last_end.cpu_seconds;
	struct pass_timing start = { "start", spent, spent, spent, 0 };
	g_array_append_val(timings->passes, start);
	return timings;
}

void timings_destroy(struct timings *timings)
{
	g_array_unref(timings->passes);
	g_array_unref(timings->caches);
	g_free(timings);
}

// Finds or adds a row. Both kinds of row start with their name.
static void *row_named(GArray *rows, const char *name)
{
	for (size_t i = 0;; i++) {
		if (i == rows->len)
			g_array_set_size(rows, rows->len + 1);
		const char **row = (void *)(rows->data + i * g_array_get_element_size(rows));
		if (!*row)
			*row = name;
		if (strcmp(*row, name) == 0)
			return row;
	}
}

void timings_end_pass(struct timings *timings, const char *name)
{
	struct pass_timing now = read_clocks(timings->pool);
	struct pass_timing *pass = row_named(timings->passes, name);
	pass->wall_seconds += now.wall_seconds - timings->last_end.wall_seconds;
	pass->cpu_seconds += now.cpu_seconds - timings->last_end.cpu_seconds;
	pass->serial_seconds += now.serial_seconds - timings->last_end.serial_seconds;
	pass->long_task_seconds += now.long_task_seconds - timings->last_end.long_task_seconds;
	timings->last_end = now;
}

void timings_count_cache(struct timings *timings, const char *name, uint64_t lookups,
			 uint64_t misses)
{
	struct cache_timing *cache = row_named(timings->caches, name);
	cache->lookups += lookups;
	cache->misses += misses;
}
