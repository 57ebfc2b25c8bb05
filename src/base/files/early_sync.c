#include "base/files/early_sync.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#define STEP ((size_t)4 << 20)

struct early_sync {
	int fd;
	pthread_t thread;
	bool is_running;
	int failure; // An errno. The thread's, until it is joined.

	pthread_mutex_t lock; // Guards the rest.
	pthread_cond_t changed;
	size_t unsynced;
	bool is_closing;
};

static void *serve(void *context)
{
	struct early_sync *sync = context;
	pthread_mutex_lock(&sync->lock);
	while (!sync->is_closing && !sync->failure) {
		if (sync->unsynced < STEP) {
			pthread_cond_wait(&sync->changed, &sync->lock);
			continue;
		}
		sync->unsynced = 0;
		pthread_mutex_unlock(&sync->lock);
		sync->failure = TEMP_FAILURE_RETRY(fdatasync(sync->fd)) ? errno : 0;
		pthread_mutex_lock(&sync->lock);
	}
	pthread_mutex_unlock(&sync->lock);
	return NULL;
}

struct early_sync *early_sync_create(int fd)
{
	struct early_sync *sync = g_new(struct early_sync, 1);
	*sync = (struct early_sync){
		.fd = fd,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	sync->is_running = !pthread_create(&sync->thread, NULL, serve, sync);
	return sync;
}

void early_sync_add(struct early_sync *sync, size_t size)
{
	pthread_mutex_lock(&sync->lock);
	sync->unsynced += size;
	if (sync->unsynced >= STEP)
		pthread_cond_signal(&sync->changed);
	pthread_mutex_unlock(&sync->lock);
}

struct error *early_sync_finish(struct early_sync *sync)
{
	pthread_mutex_lock(&sync->lock);
	sync->is_closing = true;
	pthread_cond_signal(&sync->changed);
	pthread_mutex_unlock(&sync->lock);
	if (sync->is_running)
		pthread_join(sync->thread, NULL);
	int failure = sync->failure;
	pthread_cond_destroy(&sync->changed);
	pthread_mutex_destroy(&sync->lock);
	g_free(sync);
	return failure ? error_from_errno(failure) : NULL;
}
