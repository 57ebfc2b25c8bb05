// A server whose workers hold one lock over a slow write. It runs for the seconds that it is given,
// and the write keeps it to some 3,000 events of the scheduler a second.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORKERS 16
#define WRITE_US 1500
#define ROWS 256
#define DEEPEST_PLAN 12

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_closing;
static int table[ROWS];

static int compare_rows(const void *a, const void *b)
{
	return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

__attribute__((noinline)) static void commit(const int *rows)
{
	pthread_mutex_lock(&table_lock);
	memcpy(table, rows, sizeof(table));
	usleep(WRITE_US);
	pthread_mutex_unlock(&table_lock);
}

// Its depth varies, so that there are many stacks.
__attribute__((noinline)) static int execute(unsigned *seed, int depth)
{
	int rows[ROWS / 4 * (depth ? 1 : 4)];
	size_t count = sizeof(rows) / sizeof(*rows);
	for (size_t i = 0; i < count; i++)
		rows[i] = rand_r(seed);
	qsort(rows, count, sizeof(*rows), compare_rows);
	if (depth)
		return rows[0] ^ execute(seed, depth - 1);
	commit(rows);
	return rows[0];
}

static void *serve(void *seed)
{
	while (!is_closing) {
		execute(seed, rand_r(seed) % DEEPEST_PLAN);
		usleep(WRITE_US); // Until the next request, so that the lock goes round.
	}
	return NULL;
}

int main(int count, char **words)
{
	pthread_t workers[WORKERS];
	unsigned seeds[WORKERS];
	for (unsigned i = 0; i < WORKERS; i++) {
		seeds[i] = i;
		pthread_create(&workers[i], NULL, serve, &seeds[i]);
	}
	usleep((useconds_t)(1e6 * (count > 1 ? strtod(words[1], NULL) : 1)));
	is_closing = 1;
	for (unsigned i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	printf("%d\n", table[0]);
}
