#include "base/threads/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/advice.h"
#include "base/threads/timings.h"

#define SIGNAL_STACK_BYTES (64 << 10)

struct pool_thread {
	struct pool *pool;
	pthread_t thread;
	// Not on its own stack, where it would cut every copy of that which perf takes.
	char signal_stack[SIGNAL_STACK_BYTES];
};

struct pool {
	struct pool_thread *threads; // Entry 0 stands for the creator and is unused.
	unsigned size;
	bool times_tasks;
	double clock_cost;
	struct pool_times times;

	pthread_mutex_t lock; // Guards `seats`, `busy` and `closing`, and publishes `loop`.
	pthread_cond_t has_seats, all_idle;
	size_t seats; // How many more threads may join the loop.
	unsigned busy;
	bool closing;

	struct {
		pool_task *task;
		void *context;
		size_t count;
		atomic_size_t next;  // Orders nothing: it only hands out indexes.
		double longest_task; // Guarded by `lock`.
		bool knows_own_path;
		double own_serial, own_longest;
	} loop;
};

// Returns the time of the longest task that it ran.
static double run_loop(struct pool *pool, unsigned worker)
{
	for (double longest = 0, start = pool_task_clock(pool);;) {
		size_t index = atomic_fetch_add_explicit(&pool->loop.next, 1, memory_order_relaxed);
		if (index >= pool->loop.count)
			return longest;
		pool->loop.task(pool->loop.context, index, worker);
		double end = pool_task_clock(pool);
		longest = MAX(longest, end - start);
		start = end;
	}
}

static void take_seats(struct pool_thread *self)
{
	struct pool *pool = self->pool;
	pthread_mutex_lock(&pool->lock);
	while (!pool->closing) {
		if (!pool->seats) {
			pthread_cond_wait(&pool->has_seats, &pool->lock);
			continue;
		}
		pool->seats--;
		pool->busy++;
		pthread_mutex_unlock(&pool->lock);
		double longest = run_loop(pool, (unsigned)(self - pool->threads));
		pthread_mutex_lock(&pool->lock);
		pool->loop.longest_task = MAX(pool->loop.longest_task, longest);
		if (!--pool->busy)
			pthread_cond_signal(&pool->all_idle);
	}
	pthread_mutex_unlock(&pool->lock);
}

// Without memory to format its message in, GLib recurses until the stack ends. A handler can say so
// only if it has a stack of its own.
static void *serve(void *context)
{
	struct pool_thread *self = context;
	stack_t before;
	sigaltstack(&(stack_t){ .ss_sp = self->signal_stack, .ss_size = SIGNAL_STACK_BYTES },
		    &before);
	take_seats(self);
	sigaltstack(&before, NULL);
	return NULL;
}

struct error *pool_create(unsigned workers, struct pool **ret)
{
	SCOPED(pool_destroy) struct pool *pool = g_new0(struct pool, 1);
	pool->threads = g_new0(struct pool_thread, MAX(workers, 1));
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->has_seats, NULL);
	pthread_cond_init(&pool->all_idle, NULL);
	for (pool->size = 1; pool->size < workers; pool->size++) {
		struct pool_thread *thread = &pool->threads[pool->size];
		thread->pool = pool;
		int failure = pthread_create(&thread->thread, NULL, serve, thread);
		if (failure)
			return error_wrap(error_from_errno(failure),
					  "cannot start thread %u of %u%s", pool->size + 1, workers,
					  advice_text(ADVICE_FEWER_THREADS));
	}
	*ret = TAKE(pool);
	return NULL;
}

void pool_destroy(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->has_seats);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned worker = 1; worker < pool->size; worker++)
		pthread_join(pool->threads[worker].thread, NULL);
	pthread_cond_destroy(&pool->all_idle);
	pthread_cond_destroy(&pool->has_seats);
	pthread_mutex_destroy(&pool->lock);
	g_free(pool->threads);
	g_free(pool);
}

unsigned pool_size(const struct pool *pool)
{
	return pool->size;
}

static void add_critical_path(struct pool *pool, double longest_task)
{
	double serial = 0;
	if (pool->loop.knows_own_path) {
		serial = pool->loop.own_serial;
		longest_task = pool->loop.own_longest;
	}
	pool->times.serial_seconds += serial;
	pool->times.long_task_seconds += MAX(longest_task - serial, 0);
}

void pool_for(struct pool *pool, size_t count, pool_task *task, void *context)
{
	for (size_t i = 0; !pool && i < count; i++)
		task(context, i, 0);
	if (!pool || !count)
		return;
	double start = wall_seconds();
	pthread_mutex_lock(&pool->lock);
	pool->loop.task = task;
	pool->loop.context = context;
	pool->loop.count = count;
	pool->loop.longest_task = 0;
	pool->loop.knows_own_path = false;
	atomic_store_explicit(&pool->loop.next, 0, memory_order_relaxed);
	pool->seats = MIN(count, pool->size) - 1;
	for (size_t seat = 0; seat < pool->seats; seat++)
		pthread_cond_signal(&pool->has_seats);
	pthread_mutex_unlock(&pool->lock);

	double longest = run_loop(pool, 0);

	pthread_mutex_lock(&pool->lock);
	pool->seats = 0;
	while (pool->busy)
		pthread_cond_wait(&pool->all_idle, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
	add_critical_path(pool, MAX(longest, pool->loop.longest_task));
	pool->times.loop_seconds += wall_seconds() - start;
}

void pool_start_timing(struct pool *pool)
{
	pool->times_tasks = true;
	pool->clock_cost = G_MAXDOUBLE;
	for (int trial = 0; trial < 8; trial++) {
		double before = thread_cpu_seconds(), after = thread_cpu_seconds();
		pool->clock_cost = MIN(pool->clock_cost, after - before);
	}
}

double pool_task_clock(const struct pool *pool)
{
	// Reading the clock takes as long as a small step, and must not count as part of one.
	static _Thread_local uint64_t reads;
	return pool && pool->times_tasks ? thread_cpu_seconds() - (double)++reads * pool->clock_cost
					 : 0;
}

void pool_set_critical_path(struct pool *pool, double serial_seconds, double longest_seconds)
{
	if (!pool)
		return;
	pool->loop.knows_own_path = true;
	pool->loop.own_serial = serial_seconds;
	pool->loop.own_longest = longest_seconds;
}

struct pool_times pool_times(const struct pool *pool)
{
	return pool->times;
}
