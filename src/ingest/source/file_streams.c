#include "ingest/source/file_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#define PIPE_SIZE (1 << 20)
#define PAGE_OUT_SIZE ((size_t)2 << 20)

struct fd_stream {
	struct byte_stream stream;
	int fd;
};

static bool is_readable_by(int fd, int64_t deadline)
{
	struct pollfd input = { fd, .events = POLLIN };
	return TEMP_FAILURE_RETRY(poll(&input, 1, deadline_milliseconds_left(deadline))) != 0;
}

static struct error *fill_from_fd(struct byte_stream *stream, uint8_t *to, size_t room,
				  size_t *filled)
{
	struct fd_stream *file = CONTAINER_OF(stream, struct fd_stream, stream);
	*filled = 0;
	if (stream->deadline != NO_DEADLINE && !is_readable_by(file->fd, stream->deadline))
		return NULL;
	ssize_t count = TEMP_FAILURE_RETRY(read(file->fd, to, room));
	if (count < 0)
		return error_from_errno(errno);
	*filled = (size_t)count;
	stream->has_ended = !count;
	return NULL;
}

static void destroy_fd_stream(struct byte_stream *stream)
{
	struct fd_stream *file = CONTAINER_OF(stream, struct fd_stream, stream);
	close(file->fd);
	g_free(file);
}

struct byte_stream *byte_stream_from_fd(int fd)
{
	fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); // If it is a pipe, the writer then waits less.
	struct fd_stream *file = g_new(struct fd_stream, 1);
	*file = (struct fd_stream){ { .fill = fill_from_fd, .destroy = destroy_fd_stream }, fd };
	return &file->stream;
}

// It reads from a mapping, so that a thousand files need no thousand descriptors.
struct file_stream {
	struct byte_stream stream;
	GMappedFile *file;
	uint64_t next, end;
};

static struct error *fill_from_file(struct byte_stream *stream, uint8_t *to, size_t room,
				    size_t *filled)
{
	struct file_stream *file = CONTAINER_OF(stream, struct file_stream, stream);
	char *contents = g_mapped_file_get_contents(file->file);
	*filled = MIN(room, file->end - file->next);
	memcpy(to, contents + file->next, *filled);
	uint64_t behind = file->next / PAGE_OUT_SIZE * PAGE_OUT_SIZE;
	file->next += *filled;
	if (file->next >= behind + PAGE_OUT_SIZE)
		madvise(contents + behind, PAGE_OUT_SIZE, MADV_DONTNEED);
	stream->has_ended = file->next == file->end;
	return NULL;
}

static void destroy_file_stream(struct byte_stream *stream)
{
	struct file_stream *file = CONTAINER_OF(stream, struct file_stream, stream);
	g_mapped_file_unref(file->file);
	g_free(file);
}

struct byte_stream *byte_stream_from_file(GMappedFile *file, uint64_t offset, uint64_t size)
{
	struct file_stream *slice = g_new(struct file_stream, 1);
	*slice = (struct file_stream){
		.stream = { .fill = fill_from_file,
			    .destroy = destroy_file_stream,
			    .position = offset },
		.file = g_mapped_file_ref(file),
		.next = offset,
		.end = offset + size,
	};
	return &slice->stream;
}
