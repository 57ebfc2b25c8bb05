#include "symcache/elf/file_copy.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/files/file_identity.h"
#include "base/threads/timings.h"

static atomic_bool are_enabled;

void file_copies_enable(void)
{
	are_enabled = true;
}

bool file_copies_are_enabled(void)
{
	return are_enabled;
}

bool file_copy_may_keep(int fd)
{
	return fd < getdtablesize() * 3 / 4;
}

bool file_statuses_match(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       nanoseconds_of(a->st_mtim) == nanoseconds_of(b->st_mtim);
}

static bool fill(int copy, int fd, const struct stat *status)
{
	for (off_t done = 0; done < status->st_size;)
		if (sendfile(copy, fd, &done, (size_t)(status->st_size - done)) <= 0)
			return false;
	struct stat now;
	return fstat(fd, &now) == 0 && file_statuses_match(status, &now);
}

int file_copy_of(int fd, const struct stat *status)
{
	int copy = memfd_create("binary", MFD_CLOEXEC);
	if (copy < 0 || (file_copy_may_keep(copy) && fill(copy, fd, status)))
		return copy;
	close(copy);
	return -1;
}
