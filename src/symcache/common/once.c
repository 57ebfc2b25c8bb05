#include "symcache/common/once.h"

#include <pthread.h>

// Waiting is rare, so all who wait do it in one place.
static pthread_mutex_t waiting_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t some_work_ended = PTHREAD_COND_INITIALIZER;

static bool advance(struct once *once, unsigned char from, unsigned char to)
{
	return atomic_compare_exchange_strong(&once->state, &from, to);
}

bool once_claim_or_wait(struct once *once)
{
	if (advance(once, ONCE_NEW, ONCE_RUNNING))
		return true;
	pthread_mutex_lock(&waiting_lock);
	advance(once, ONCE_RUNNING, ONCE_AWAITED);
	while (once->state != ONCE_DONE)
		pthread_cond_wait(&some_work_ended, &waiting_lock);
	pthread_mutex_unlock(&waiting_lock);
	return false;
}

void once_end(struct once *once)
{
	if (atomic_exchange(&once->state, ONCE_DONE) != ONCE_AWAITED)
		return;
	pthread_mutex_lock(&waiting_lock);
	pthread_cond_broadcast(&some_work_ended);
	pthread_mutex_unlock(&waiting_lock);
}
