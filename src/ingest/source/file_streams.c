#include "ingest/source/file_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/run/input_end.h"

#define PIPE_SIZE (1 << 20)
#define PAGE_OUT_SIZE ((size_t)2 << 20)

// The writer is usually interrupted with us, and then has its buffers to empty. One that is not
// gets only so long.
#define MOST_SILENCE_AT_END G_USEC_PER_SEC
#define MOST_WAIT_AT_END (3 * MOST_SILENCE_AT_END)

struct fd_stream {
	struct byte_stream stream;
	int fd;
	bool is_watching;
	int end_request;	  // From input_end_watch(), until it is readable; else -1.
	int64_t last_chance, end; // Deadlines, once the end was asked for.
};

static void stop_watching(struct fd_stream *file)
{
	if (file->is_watching)
		input_end_unwatch();
	file->is_watching = false;
}

// False at a deadline, the stream's or that of its end.
static bool wait_for_bytes(struct fd_stream *file)
{
	if (!file->is_watching && file->stream.deadline == NO_DEADLINE)
		return true;
	struct pollfd sources[] = { { file->fd, .events = POLLIN },
				    { file->end_request, .events = POLLIN } };
	int64_t deadline = deadline_earlier(file->stream.deadline, file->end);
	TEMP_FAILURE_RETRY(poll(sources, 2, deadline_milliseconds_left(deadline)));
	if (sources[1].revents) {
		file->end_request = -1;
		file->last_chance = g_get_monotonic_time() + MOST_WAIT_AT_END;
		file->end = g_get_monotonic_time() + MOST_SILENCE_AT_END;
		return wait_for_bytes(file);
	}
	if (sources[0].revents && file->end != NO_DEADLINE)
		file->end = MIN(file->last_chance, g_get_monotonic_time() + MOST_SILENCE_AT_END);
	return sources[0].revents & POLLHUP ||
	       (sources[0].revents && !deadline_has_passed(file->last_chance));
}

static struct error *fill_from_fd(struct byte_stream *stream, uint8_t *to, size_t room,
				  size_t *filled)
{
	struct fd_stream *file = CONTAINER_OF(stream, struct fd_stream, stream);
	bool has_bytes = wait_for_bytes(file);
	ssize_t count = has_bytes ? TEMP_FAILURE_RETRY(read(file->fd, to, room)) : 0;
	if (count < 0)
		return error_from_errno(errno);
	*filled = (size_t)count;
	stream->has_ended = has_bytes ? !count : deadline_has_passed(file->end);
	if (stream->has_ended)
		stop_watching(file);
	return NULL;
}

static void destroy_fd_stream(struct byte_stream *stream)
{
	struct fd_stream *file = CONTAINER_OF(stream, struct fd_stream, stream);
	stop_watching(file);
	close(file->fd);
	g_free(file);
}

struct byte_stream *byte_stream_from_fd(int fd)
{
	fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); // If it is a pipe, the writer then waits less.
	struct fd_stream *file = g_new(struct fd_stream, 1);
	*file = (struct fd_stream){ { .fill = fill_from_fd, .destroy = destroy_fd_stream },
				    fd,
				    .end_request = -1 };
	return &file->stream;
}

void byte_stream_heed_input_end(struct byte_stream *stream)
{
	struct fd_stream *file = CONTAINER_OF(stream, struct fd_stream, stream);
	file->is_watching = !stream->has_ended;
	if (file->is_watching)
		file->end_request = input_end_watch();
}

// It reads from a mapping, so that a thousand files need no thousand descriptors.
struct file_stream {
	struct byte_stream stream;
	GMappedFile *file;
	uint64_t paged_out, next, end;
};

static struct error *fill_from_file(struct byte_stream *stream, uint8_t *to, size_t room,
				    size_t *filled)
{
	struct file_stream *file = CONTAINER_OF(stream, struct file_stream, stream);
	char *contents = g_mapped_file_get_contents(file->file);
	*filled = MIN(room, file->end - file->next);
	if (!stream->is_view)
		memcpy(to, contents + file->next, *filled);
	file->next += *filled;
	for (; file->paged_out + PAGE_OUT_SIZE <= stream->position;
	     file->paged_out += PAGE_OUT_SIZE)
		madvise(contents + file->paged_out, PAGE_OUT_SIZE, MADV_DONTNEED);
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

struct byte_stream *byte_stream_view_file(GMappedFile *file, uint64_t offset, uint64_t size)
{
	struct byte_stream *stream = byte_stream_from_file(file, offset, size);
	if (!size)
		return stream;
	stream->is_view = true;
	stream->window =
		(struct buffer){ (uint8_t *)g_mapped_file_get_contents(file) + offset, 0, size };
	return stream;
}
