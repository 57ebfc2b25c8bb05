#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "base/buffer.h"

// A file that does not stand at its start is read as a stream.
static inline void make_standard_input(const uint8_t *data, size_t size, bool as_stream)
{
	int fd = memfd_create("recording", 0);
	g_assert(fd >= 0 && !write_fully(fd, "-", as_stream) && !write_fully(fd, data, size));
	lseek(fd, as_stream, SEEK_SET);
	dup2(fd, STDIN_FILENO);
	close(fd);
}
