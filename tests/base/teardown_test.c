#include "base/threads/teardown.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "support/test.h"

#define FILE_SIZE ((size_t)20 << 20)

static bool is_paged_in(const void *address)
{
	uint64_t entry;
	int fd = open("/proc/self/pagemap", O_RDONLY);
	off_t place = (off_t)((uintptr_t)address / (size_t)getpagesize() * sizeof(entry));
	ck_assert(pread(fd, &entry, sizeof(entry), place) == sizeof(entry));
	close(fd);
	return entry >> 63;
}

TEST(teardown_drops_the_pages_of_files_and_loses_nothing_that_was_written)
{
	int fd = open("file", O_CREAT | O_RDWR, 0600);
	ck_assert(pwrite(fd, "x", 1, FILE_SIZE - 1) == 1);
	const char *read_only = mmap(NULL, FILE_SIZE, PROT_READ, MAP_PRIVATE, fd, 0);
	char *changed = mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	const char *last = read_only + FILE_SIZE - 1;
	ck_assert(*last == 'x' && is_paged_in(last));
	changed[0] = changed[FILE_SIZE - 1] = 'y';
	// As the loader does once it has relocated.
	mprotect(changed + FILE_SIZE / 2, FILE_SIZE / 2, PROT_READ);

	SCOPED(pool_destroy) struct pool *pool = NULL;
	ck_assert_ptr_null(pool_create(2, &pool));
	teardown_in_parallel(pool);
	ck_assert(!is_paged_in(last) && *last == 'x');
	ck_assert(changed[0] == 'y' && changed[FILE_SIZE - 1] == 'y');
}
