#include "cli/process/pipe_head.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "ingest/format/record.h"
#include "ingest/header/file_header.h"
#include "ingest/source/payload_stream.h"

#define MOST_BYTES (1 << 20) // The largest pipe that any user may have.
#define TURN_MICROSECONDS 2000
// Nothing tells that a pipe is full but that its writer stops.
#define MOST_IDLE_TURNS 1000

static size_t peek(int pipe, uint8_t *bytes)
{
	int copy[2];
	if (pipe2(copy, O_CLOEXEC) != 0)
		return 0;
	fcntl(copy[1], F_SETPIPE_SZ, MOST_BYTES);
	ssize_t size = TEMP_FAILURE_RETRY(tee(pipe, copy[1], MOST_BYTES, 0));
	if (size > 0)
		size = read(copy[0], bytes, (size_t)size);
	close(copy[0]);
	close(copy[1]);
	return (size_t)MAX(size, 0);
}

// 0 if they go on beyond `start`.
static size_t size_of_header_records(struct bytes start)
{
	for (size_t at = PIPE_HEADER_SIZE; at + sizeof(struct record) <= start.size;) {
		struct bytes rest = { start.data + at, start.size - at };
		uint32_t type = record_header(rest.data, false).type;
		if (type < RECORD_FIRST_OF_PERF || type == RECORD_FINISHED_INIT ||
		    record_type_is_compressed(type))
			return at;
		uint64_t size = record_measure(rest, false);
		if (!size || size > rest.size)
			break;
		at += size;
	}
	return 0;
}

static bool has_writer(int pipe)
{
	struct pollfd state = { pipe, .events = POLLIN };
	return poll(&state, 1, 0) >= 0 && !(state.revents & POLLHUP);
}

static size_t await_head(int pipe, uint8_t *bytes)
{
	static const uint64_t start[] = { PERF_MAGIC_NUMBER, PIPE_HEADER_SIZE };
	size_t known = 0;
	for (unsigned idle_turns = 0; idle_turns < MOST_IDLE_TURNS; idle_turns++) {
		bool may_grow = has_writer(pipe);
		size_t size = peek(pipe, bytes);
		if (!size || memcmp(bytes, start, MIN(size, sizeof(start))) != 0)
			return 0;
		size_t head = size_of_header_records((struct bytes){ bytes, size });
		if (head || !may_grow)
			return head;
		if (size > known)
			idle_turns = 0;
		known = size;
		g_usleep(TURN_MICROSECONDS);
	}
	return 0;
}

int pipe_head_copy(int pipe)
{
	fcntl(pipe, F_SETPIPE_SZ, MOST_BYTES);
	g_autofree uint8_t *bytes = g_malloc(MOST_BYTES);
	size_t size = await_head(pipe, bytes);
	int file = size ? memfd_create("head", MFD_CLOEXEC) : -1;
	if (file < 0 || pwrite(file, bytes, size, 0) == (ssize_t)size)
		return file;
	close(file);
	return -1;
}
