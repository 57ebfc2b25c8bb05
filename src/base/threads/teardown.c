#include "base/threads/teardown.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/vector.h"

#define LEAST_RESIDENT_BYTES ((size_t)32 << 20)
#define LEAST_FILE_BYTES ((size_t)2 << 20)
#define BYTES_PER_TASK ((size_t)16 << 20)

// Absent under a sanitizer, which brings its own malloc.
extern int mallctl(const char *name, void *old, size_t *old_size, void *new, size_t new_size)
	__attribute__((weak));

struct teardown {
	unsigned arena_count;
	VECTOR(struct bytes) slices;
};

// Only those that are read-only from the file's start on. Others may hold the loader's relocations.
static void add_if_file(struct teardown *teardown, const char *line)
{
	char *rest;
	uintptr_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
	if (end - start < LEAST_FILE_BYTES || !g_str_has_prefix(rest, " r--p 00000000 ") ||
	    !strchr(rest, '/'))
		return;
	for (; start < end; start += BYTES_PER_TASK)
		*VECTOR_PUSH(&teardown->slices) =
			(struct bytes){ (const uint8_t *)start, MIN(end - start, BYTES_PER_TASK) };
}

static void list_files(struct teardown *teardown)
{
	g_autofree char *maps = NULL;
	if (!g_file_get_contents("/proc/self/maps", &maps, NULL, NULL))
		return;
	for (char *rest = maps, *line; (line = strsep(&rest, "\n")) && *line;)
		add_if_file(teardown, line);
}

static void hand_back(void *context, size_t task, unsigned worker G_GNUC_UNUSED)
{
	const struct teardown *teardown = context;
	if (task >= teardown->arena_count) {
		struct bytes slice = teardown->slices.items[task - teardown->arena_count];
		madvise((void *)slice.data, slice.size, MADV_DONTNEED);
		return;
	}
	g_autofree char *purge = g_strdup_printf("arena.%zu.purge", task);
	mallctl(purge, NULL, NULL, NULL, 0);
}

bool teardown_pays(const struct pool *pool)
{
	g_autofree char *pages = NULL; // All, and then those that are resident.
	if (pool_size(pool) == 1 || !g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
		return false;
	const char *resident = strchr(pages, ' ') ?: "";
	return strtoul(resident, NULL, 10) * (size_t)getpagesize() >= LEAST_RESIDENT_BYTES;
}

void teardown_in_parallel(struct pool *pool)
{
	struct teardown teardown = { 0 };
	if (mallctl)
		mallctl("arenas.narenas", &teardown.arena_count, &(size_t){ sizeof(unsigned) },
			NULL, 0);
	list_files(&teardown);
	pool_for(pool, teardown.arena_count + teardown.slices.count, hand_back, &teardown);
	g_free(teardown.slices.items);
}
