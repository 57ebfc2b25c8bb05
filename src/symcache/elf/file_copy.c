#include "symcache/elf/file_copy.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/files/file_identity.h"

#define MOST_BYTES (32 << 20) // More would keep perf waiting.

static atomic_bool are_enabled;

void file_copies_enable(void)
{
	are_enabled = true;
}

int file_copy_make(int fd, const char *path, const struct stat *status)
{
	if (!are_enabled || path_is_packaged(path) || status->st_size > MOST_BYTES)
		return -1;
	int copy = memfd_create("binary", MFD_CLOEXEC);
	if (copy < 0)
		return -1;
	if (copy < getdtablesize() * 3 / 4 &&
	    sendfile(copy, fd, &(off_t){ 0 }, (size_t)status->st_size) == status->st_size)
		return copy;
	close(copy);
	return -1;
}
