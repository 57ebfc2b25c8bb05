// Waits of known length, one kind after the other, and last a deadlock.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define PLANTED_US 100000
#define SPINNERS 3

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t meeting;
static _Atomic int waiters[2];
static int is_ready, ends[2];

static pthread_t start(void *(*body)(void *), const char *name)
{
	pthread_t thread;
	pthread_create(&thread, NULL, body, (void *)name);
	return thread;
}

// The next that the thread blocks in is the planted wait.
static void begin(const char *name, int slot)
{
	pthread_setname_np(pthread_self(), name);
	waiters[slot] = gettid();
}

static void await_sleeper(int slot)
{
	for (char state = 0; state != 'S'; usleep(1000)) {
		char path[64];
		snprintf(path, sizeof(path), "/proc/self/task/%d/stat", waiters[slot]);
		FILE *file = fopen(path, "r");
		if (file && (fscanf(file, "%*d %*s %c", &state) != 1 || fclose(file)))
			_exit(1);
	}
	waiters[slot] = 0;
}

static void dawdle(void)
{
	await_sleeper(0);
	usleep(PLANTED_US);
}

static void *wait_for_mutex(void *name)
{
	begin(name, 0);
	pthread_mutex_lock(&first);
	pthread_mutex_unlock(&first);
	return NULL;
}

static void hold_mutex(void)
{
	pthread_mutex_lock(&first);
	pthread_t thread = start(wait_for_mutex, "locker");
	dawdle();
	pthread_mutex_unlock(&first);
	pthread_join(thread, NULL);
}

static void *wait_for_pipe(void *name)
{
	begin(name, 0);
	return (void *)read(ends[0], &(char){ 0 }, 1);
}

static void fill_pipe(void)
{
	if (pipe(ends) < 0)
		_exit(1);
	pthread_t thread = start(wait_for_pipe, "reader");
	dawdle();
	if (write(ends[1], "", 1) != 1)
		_exit(1);
	pthread_join(thread, NULL);
}

static void *wait_for_condition(void *name)
{
	begin(name, 0);
	pthread_mutex_lock(&first);
	while (!is_ready)
		pthread_cond_wait(&condition, &first);
	pthread_mutex_unlock(&first);
	return NULL;
}

static void signal_condition(void)
{
	pthread_t thread = start(wait_for_condition, "listener");
	dawdle();
	pthread_mutex_lock(&first);
	is_ready = 1;
	pthread_mutex_unlock(&first);
	pthread_cond_signal(&condition);
	pthread_join(thread, NULL);
}

static void *spin(void *name)
{
	pthread_setname_np(pthread_self(), name);
	for (struct timespec used = { 0 }; used.tv_nsec < PLANTED_US * 1000 / SPINNERS;)
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return NULL;
}

static void crowd_one_cpu(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	pthread_t threads[SPINNERS];
	for (int i = 0; i < SPINNERS; i++)
		threads[i] = start(spin, "spinner");
	for (int i = 0; i < SPINNERS; i++)
		pthread_join(threads[i], NULL);
}

static void *lock_forwards(void *name)
{
	pthread_mutex_lock(&first);
	pthread_barrier_wait(&meeting);
	begin(name, 0);
	pthread_mutex_lock(&second);
	return NULL;
}

static void *lock_backwards(void *name)
{
	pthread_mutex_lock(&second);
	pthread_barrier_wait(&meeting);
	begin(name, 1);
	pthread_mutex_lock(&first);
	return NULL;
}

int main(void)
{
	pthread_barrier_init(&meeting, NULL, 2);
	hold_mutex();
	fill_pipe();
	signal_condition();
	crowd_one_cpu();
	start(lock_forwards, "forwards");
	start(lock_backwards, "backwards");
	await_sleeper(1);
	dawdle();
}
