#include "symcache/common/helping.h"

#include <glib.h>
#include <pthread.h>

struct loop {
	void (*task)(void *context, size_t index);
	void *context;
	size_t count, started, finished;
	GList link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static GQueue loops; // The oldest first: its tasks are the largest, and may open further loops.

// Runs one task of a loop from `link` on, or else sleeps. Lets go of the lock meanwhile.
static void work_or_wait(GList *link)
{
	for (; link; link = link->next) {
		struct loop *loop = link->data;
		if (loop->started == loop->count)
			continue;
		size_t index = loop->started++;
		pthread_mutex_unlock(&lock);
		loop->task(loop->context, index);
		pthread_mutex_lock(&lock);
		if (++loop->finished == loop->count)
			pthread_cond_broadcast(&changed);
		return;
	}
	pthread_cond_wait(&changed, &lock);
}

void for_each_with_help(size_t count, void (*task)(void *context, size_t index), void *context)
{
	if (count == 1)
		task(context, 0);
	if (count <= 1)
		return;
	struct loop loop = { task, context, count, .link.data = &loop };
	pthread_mutex_lock(&lock);
	g_queue_push_tail_link(&loops, &loop.link);
	pthread_cond_broadcast(&changed);
	while (loop.finished < count)
		work_or_wait(&loop.link);
	g_queue_unlink(&loops, &loop.link);
	pthread_mutex_unlock(&lock);
}

void help_until(bool (*is_over)(void *context), void *context)
{
	pthread_mutex_lock(&lock);
	while (!is_over(context))
		work_or_wait(loops.head);
	pthread_mutex_unlock(&lock);
}

void wake_helpers(void)
{
	pthread_mutex_lock(&lock);
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&lock);
}
