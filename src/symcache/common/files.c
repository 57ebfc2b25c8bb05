#include "symcache/common/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/files/consulted_files.h"
#include "base/pages.h"

#define READ_SIZE ((size_t)64 << 10)
#define MOST_TRIES 50
#define RETRY_AFTER_US 2000

int open_regular_file(const char *path)
{
	consulted_files_add(path);
	struct stat status;
	if (stat(path, &status))
		return -1;
	errno = ENOENT;
	if (!S_ISREG(status.st_mode))
		return -1;
	// Other threads hold most of their descriptors for a moment only.
	for (unsigned tries = 1;; tries++) {
		int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
		if (fd >= 0 || errno != EMFILE || tries == MOST_TRIES)
			return fd;
		g_usleep(RETRY_AFTER_US);
	}
}

bool error_means_missing(int error)
{
	return !error || error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG;
}

char *read_regular_file(const char *path, size_t *size)
{
	int fd = open_regular_file(path);
	if (fd < 0)
		return NULL;
	struct buffer text = { 0 };
	struct stat status;
	if (!fstat(fd, &status)) { // Only a hint: files in /proc claim to be empty.
		text.capacity = (size_t)status.st_size + 2 * READ_SIZE;
		text.data = pages_alloc(text.capacity);
	}
	ssize_t got;
	do {
		uint8_t *room = buffer_reserve(&text, READ_SIZE);
		got = read(fd, room, text.capacity - text.size - 1);
		text.size += got > 0 ? (size_t)got : 0;
	} while (got > 0 || (got < 0 && errno == EINTR));
	close(fd);
	if (got < 0) {
		buffer_deinit(&text);
		return NULL;
	}
	text.data[text.size] = 0;
	*size = text.size;
	return (char *)text.data;
}
