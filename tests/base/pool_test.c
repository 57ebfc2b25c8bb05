// These go by a thread's CPU time, and ask only for what no load on the machine can change.
#include "base/threads/pool.h"

#include "base/threads/timings.h"
#include "support/test.h"

#define LONG_TASK_SECONDS 0.002

static void work_long_once(void *context G_GNUC_UNUSED, size_t index, unsigned worker G_GNUC_UNUSED)
{
	for (double start = thread_cpu_seconds();
	     index == 5 && thread_cpu_seconds() - start <= LONG_TASK_SECONDS;)
		continue;
}

TEST(the_longest_task_of_each_loop_is_on_the_critical_path)
{
	SCOPED(pool_destroy) struct pool *pool = NULL;
	ck_assert_ptr_null(pool_create(3, &pool));
	pool_start_timing(pool);
	pool_for(pool, 10, work_long_once, NULL);
	pool_for(pool, 10, work_long_once, NULL);
	ck_assert_double_ge(pool_times(pool).long_task_seconds, 2 * LONG_TASK_SECONDS);
	ck_assert_double_eq(pool_times(pool).serial_seconds, 0);
}

static void tell_own_path(void *pool, size_t index G_GNUC_UNUSED, unsigned worker G_GNUC_UNUSED)
{
	pool_set_critical_path(pool, 2, 5);
}

TEST(a_long_task_counts_only_beyond_the_serial_steps_beside_it)
{
	SCOPED(pool_destroy) struct pool *pool = NULL;
	ck_assert_ptr_null(pool_create(3, &pool));
	pool_for(pool, 1, tell_own_path, pool);
	pool_for(pool, 1, work_long_once, NULL);
	ck_assert_double_eq(pool_times(pool).serial_seconds, 2);
	ck_assert_double_eq(pool_times(pool).long_task_seconds, 3);
}
