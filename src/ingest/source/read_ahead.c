#include "ingest/source/read_ahead.h"

#include <pthread.h>

#include "base/pages.h"
#include "ingest/source/paging.h"

struct read_ahead {
	struct bytes mapped;
	pthread_t thread;
	bool is_running;

	pthread_mutex_t lock; // Guards the rest, which the caller and the thread both move.
	pthread_cond_t moved;
	size_t next, end;
	bool is_closing;
};

static void *serve(void *context)
{
	struct read_ahead *ahead = context;
	pthread_mutex_lock(&ahead->lock);
	while (!ahead->is_closing) {
		if (ahead->next >= ahead->end) {
			pthread_cond_wait(&ahead->moved, &ahead->lock);
			continue;
		}
		struct bytes step = { ahead->mapped.data + ahead->next,
				      MIN(HUGE_PAGE_SIZE, ahead->end - ahead->next) };
		ahead->next += step.size;
		pthread_mutex_unlock(&ahead->lock);
		page_in(step);
		// The cache keeps it. Left mapped, it might come after a worker's own paging out.
		page_out(step);
		pthread_mutex_lock(&ahead->lock);
	}
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

struct read_ahead *read_ahead_create(struct bytes mapped)
{
	struct read_ahead *ahead = g_new(struct read_ahead, 1);
	*ahead = (struct read_ahead){
		.mapped = mapped,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.moved = PTHREAD_COND_INITIALIZER,
	};
	ahead->is_running = !pthread_create(&ahead->thread, NULL, serve, ahead);
	return ahead;
}

void read_ahead_destroy(struct read_ahead *ahead)
{
	pthread_mutex_lock(&ahead->lock);
	ahead->is_closing = true;
	pthread_cond_signal(&ahead->moved);
	pthread_mutex_unlock(&ahead->lock);
	if (ahead->is_running)
		pthread_join(ahead->thread, NULL);
	pthread_cond_destroy(&ahead->moved);
	pthread_mutex_destroy(&ahead->lock);
	g_free(ahead);
}

void read_ahead_from(struct read_ahead *ahead, size_t offset)
{
	pthread_mutex_lock(&ahead->lock);
	ahead->next = MAX(ahead->next, offset); // The workers fetch what lies behind.
	ahead->end = MIN(offset + READ_AHEAD_SIZE, ahead->mapped.size);
	pthread_cond_signal(&ahead->moved);
	pthread_mutex_unlock(&ahead->lock);
}
