// A window on bytes that can be read only once and in order: a pipe's, or a decompressor's.
// Threads: one at a time.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

struct byte_stream {
	// Gives 0 bytes if it has none for now, and sets `has_ended` if none will ever come.
	struct error *(*fill)(struct byte_stream *stream, uint8_t *to, size_t room, size_t *filled);
	void (*destroy)(struct byte_stream *stream);
	bool has_ended;
	bool is_in_gap; // For its reader: the next byte starts no record.

	struct buffer window;
	size_t consumed;   // Of the window.
	uint64_t position; // Of the first byte that is not consumed.
};

// Reads at most `limit` bytes from where `fd` stands, and closes it in the end. `position` is only
// the number that the first byte gets.
struct byte_stream *byte_stream_from_fd(int fd, uint64_t position, uint64_t limit);
void byte_stream_destroy(struct byte_stream *stream);
DEFINE_SCOPED(struct byte_stream, byte_stream_destroy)

struct error *byte_stream_refill(struct byte_stream *stream, uint64_t wanted);

// Gives all that is at hand, which is less than `wanted` only if no more can be had now.
// It holds until the next peek.
static inline struct error *byte_stream_peek(struct byte_stream *stream, uint64_t wanted,
					     struct bytes *ret)
{
	struct error *err = NULL;
	if (stream->window.size - stream->consumed < wanted)
		err = byte_stream_refill(stream, wanted);
	*ret = (struct bytes){ stream->window.data + stream->consumed,
			       stream->window.size - stream->consumed };
	return err;
}

static inline void byte_stream_consume(struct byte_stream *stream, size_t size)
{
	stream->consumed += size;
	stream->position += size;
}
