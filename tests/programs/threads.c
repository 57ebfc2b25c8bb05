// Three threads named worker-1 to worker-3:
//   worker > descend (as many times as the thread's number) > leaf
#define _GNU_SOURCE 1
#include <pthread.h>
#include <stdio.h>

#include "busy.h"

#define THREADS 3

struct job {
	pthread_t thread;
	int number;
	long ms;
};

REAL_FUNCTION void leaf(void)
{
	burn(20000);
}

REAL_FUNCTION void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		leaf();
	STAY_ON_STACK();
}

REAL_FUNCTION void *worker(void *argument)
{
	const struct job *job = argument;
	char name[32];
	snprintf(name, sizeof(name), "worker-%d", job->number);
	pthread_setname_np(pthread_self(), name);
	while (has_time(job->ms))
		descend(job->number);
	return NULL;
}

int main(int argc, char **argv)
{
	struct job jobs[THREADS];
	for (int i = 0; i < THREADS; i++) {
		jobs[i] = (struct job){ .number = i + 1, .ms = wanted_ms(argc, argv) };
		if (pthread_create(&jobs[i].thread, NULL, worker, &jobs[i]) != 0)
			return 1;
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(jobs[i].thread, NULL);
	return 0;
}
