#include "symcache/elf/file_guard.h"

#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symcache/elf/file_copy.h"

#define MICROSECONDS_BETWEEN_ROUNDS 50000

struct file_guard {
	struct stat status;
	int fd;		 // Of the file, and later of its copy.
	bool is_settled; // The copy has been made, or cannot be.
	atomic_bool has_copy;
	GPtrArray *mappings; // Their addresses.
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GPtrArray *guards; // Only the thread removes any. It starts with the first.

static struct file_guard *find(const struct stat *status)
{
	for (unsigned i = 0; guards && i < guards->len; i++) {
		struct file_guard *guard = guards->pdata[i];
		if (file_statuses_match(&guard->status, status))
			return guard;
	}
	return NULL;
}

// Readers see the same bytes before and after.
static void map_copy(const struct file_guard *guard, void *address)
{
	if (mmap(address, (size_t)guard->status.st_size, PROT_READ, MAP_PRIVATE | MAP_FIXED,
		 guard->fd, 0) == MAP_FAILED)
		g_error("out of memory");
}

// A mapping would keep the lease alive.
static void close_leased(int fd)
{
	fcntl(fd, F_SETLEASE, F_UNLCK);
	close(fd);
}

// Lets go of the lock meanwhile, so that no reader waits for the copy.
static void settle(struct file_guard *guard)
{
	int original = guard->fd;
	pthread_mutex_unlock(&lock);
	int copy = file_copy_of(original, &guard->status);
	pthread_mutex_lock(&lock);
	guard->is_settled = true;
	guard->fd = copy;
	guard->has_copy = copy >= 0;
	for (unsigned i = 0; guard->has_copy && i < guard->mappings->len; i++)
		map_copy(guard, guard->mappings->pdata[i]);
	close_leased(original);
}

static void destroy(void *data)
{
	struct file_guard *guard = data;
	if (guard->fd >= 0)
		close_leased(guard->fd);
	g_ptr_array_unref(guard->mappings);
	g_free(guard);
}

static void *make_rounds(void *unused G_GNUC_UNUSED)
{
	for (;;) {
		g_usleep(MICROSECONDS_BETWEEN_ROUNDS);
		pthread_mutex_lock(&lock);
		for (unsigned i = guards->len; i--;) {
			struct file_guard *guard = guards->pdata[i];
			if (!guard->mappings->len)
				g_ptr_array_remove_index_fast(guards, i);
			else if (!guard->is_settled && fcntl(guard->fd, F_GETLEASE) != F_RDLCK)
				settle(guard);
		}
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

// The kernel announces a writer by a signal. SIGURG is one that does nothing.
static bool takes_lease(int fd)
{
	return fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0;
}

bool file_guard_is_possible(int fd)
{
	return takes_lease(fd) && fcntl(fd, F_SETLEASE, F_UNLCK) == 0;
}

static struct file_guard *create(int fd, const struct stat *status)
{
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (own < 0)
		return NULL;
	if (!file_copy_may_keep(own) || !takes_lease(own)) {
		close(own);
		return NULL;
	}
	if (!guards) {
		guards = g_ptr_array_new_with_free_func(destroy);
		g_thread_unref(g_thread_new("file guard", make_rounds, NULL));
	}
	struct file_guard *guard = g_new(struct file_guard, 1);
	*guard = (struct file_guard){ *status, own, .mappings = g_ptr_array_new() };
	g_ptr_array_add(guards, guard);
	return guard;
}

struct file_guard *file_guard_add(int fd, const struct stat *status, struct bytes mapping)
{
	pthread_mutex_lock(&lock);
	struct file_guard *guard = find(status) ?: create(fd, status);
	if (guard)
		g_ptr_array_add(guard->mappings, (void *)mapping.data);
	if (guard && guard->has_copy)
		map_copy(guard, (void *)mapping.data);
	pthread_mutex_unlock(&lock);
	return guard;
}

void file_guard_remove(struct file_guard *guard, struct bytes mapping)
{
	pthread_mutex_lock(&lock);
	g_ptr_array_remove_fast(guard->mappings, (void *)mapping.data);
	pthread_mutex_unlock(&lock);
}

bool file_guard_has_copy(const struct file_guard *guard)
{
	return guard->has_copy;
}
