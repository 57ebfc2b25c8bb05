// A window on bytes that can be read only once and in order: a pipe's, or a decompressor's.
// What has been read can be kept, and taken out later as one buffer.
// Threads: one at a time.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/threads/deadline.h"

struct byte_stream {
	// Gives 0 bytes if it has none for now, and sets `has_ended` if none will ever come.
	struct error *(*fill)(struct byte_stream *stream, uint8_t *to, size_t room, size_t *filled);
	void (*destroy)(struct byte_stream *stream);
	// Its window is all of its bytes, where they lie already: `fill` only widens it. Nothing of
	// it can be kept or changed.
	bool is_view;
	bool has_ended;
	int64_t deadline; // A pipe is waited for until then.

	//     | kept | dropped | at hand |
	struct buffer window;
	size_t kept, consumed; // Offsets in the window.
	uint64_t position;     // Of the first byte that is not consumed.
};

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

// Consumes bytes, and adds them to those that are kept. That copies none unless some were dropped.
static inline void byte_stream_keep(struct byte_stream *stream, size_t size)
{
	uint8_t *window = stream->window.data;
	if (stream->kept != stream->consumed)
		memmove(window + stream->kept, window + stream->consumed, size);
	stream->kept += size;
	byte_stream_consume(stream, size);
}

// Adds bytes from elsewhere to those that are kept.
void byte_stream_insert(struct byte_stream *stream, struct bytes bytes);
// Takes `empty` in exchange.
struct buffer byte_stream_take_kept(struct byte_stream *stream, struct buffer empty);
