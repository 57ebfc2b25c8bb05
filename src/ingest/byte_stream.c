#include "ingest/byte_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// Small enough to stay in the cache between being filled and being copied out.
#define FILL_SIZE ((size_t)256 << 10)
#define PIPE_SIZE (1 << 20)

struct error *byte_stream_refill(struct byte_stream *stream, uint64_t wanted)
{
	struct buffer *window = &stream->window;
	buffer_reserve(window, 0);
	if (stream->consumed) {
		window->size -= stream->consumed;
		memmove(window->data, window->data + stream->consumed, window->size);
		stream->consumed = 0;
	}
	// The window grows with what arrives, not with what a header claims.
	for (size_t filled = 1; filled && window->size < wanted && !stream->has_ended;) {
		struct error *err =
			stream->fill(stream, buffer_reserve(window, FILL_SIZE), FILL_SIZE, &filled);
		if (err)
			return err;
		window->size += filled;
	}
	return NULL;
}

void byte_stream_destroy(struct byte_stream *stream)
{
	buffer_deinit(&stream->window);
	stream->destroy(stream);
}

struct fd_stream {
	struct byte_stream stream;
	int fd;
	uint64_t left;
};

static struct error *fill_from_fd(struct byte_stream *stream, uint8_t *to, size_t room,
				  size_t *filled)
{
	struct fd_stream *file = CONTAINER_OF(stream, struct fd_stream, stream);
	ssize_t count = TEMP_FAILURE_RETRY(read(file->fd, to, MIN(room, file->left)));
	if (count < 0)
		return error_from_errno(errno);
	*filled = (size_t)count;
	file->left -= *filled;
	stream->has_ended = !count;
	return NULL;
}

static void destroy_fd_stream(struct byte_stream *stream)
{
	struct fd_stream *file = CONTAINER_OF(stream, struct fd_stream, stream);
	close(file->fd);
	g_free(file);
}

struct byte_stream *byte_stream_from_fd(int fd, uint64_t position, uint64_t limit)
{
	fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); // If it is a pipe, the writer then waits less.
	struct fd_stream *file = g_new(struct fd_stream, 1);
	*file = (struct fd_stream){
		.stream = { .fill = fill_from_fd,
			    .destroy = destroy_fd_stream,
			    .position = position },
		.fd = fd,
		.left = limit,
	};
	return &file->stream;
}
