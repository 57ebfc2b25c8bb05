#include "ingest/source/byte_stream.h"

// Small, as what is read beyond the kept bytes has to be copied when they are taken.
#define FILL_SIZE ((size_t)64 << 10)

// Moves the bytes at hand to `offset` in the window.
static void move_at_hand(struct byte_stream *stream, size_t offset)
{
	struct buffer *window = &stream->window;
	size_t size = window->size - stream->consumed;
	buffer_reserve(window, offset - MIN(offset, stream->consumed));
	if (offset != stream->consumed)
		memmove(window->data + offset, window->data + stream->consumed, size);
	stream->consumed = offset;
	window->size = offset + size;
}

struct error *byte_stream_refill(struct byte_stream *stream, uint64_t wanted)
{
	struct buffer *window = &stream->window;
	if (!stream->is_view)
		buffer_reserve(window, 0);
	if (stream->has_ended)
		return NULL;
	if (!stream->is_view)
		move_at_hand(stream, stream->kept);
	// The window grows with what arrives, not with what a header claims.
	for (size_t filled = 1;
	     filled && window->size - stream->consumed < wanted && !stream->has_ended;) {
		uint8_t *to = stream->is_view ? NULL : buffer_reserve(window, FILL_SIZE);
		struct error *err = stream->fill(stream, to, FILL_SIZE, &filled);
		if (err)
			return err;
		window->size += filled;
	}
	return NULL;
}

void byte_stream_insert(struct byte_stream *stream, struct bytes bytes)
{
	if (!bytes.size)
		return;
	if (stream->kept + bytes.size > stream->consumed)
		move_at_hand(stream, stream->kept + bytes.size);
	memcpy(stream->window.data + stream->kept, bytes.data, bytes.size);
	stream->kept += bytes.size;
}

// Of the kept bytes and those at hand, the fewer are copied.
struct buffer byte_stream_take_kept(struct byte_stream *stream, struct buffer empty)
{
	struct buffer kept = empty, *window = &stream->window;
	size_t at_hand = window->size - stream->consumed;
	if (stream->kept < at_hand) {
		buffer_append(&kept, window->data, stream->kept);
	} else {
		kept = *window;
		kept.size = stream->kept;
		*window = empty;
		buffer_append(window, kept.data + stream->consumed, at_hand);
		stream->consumed = 0;
	}
	stream->kept = 0;
	return kept;
}

void byte_stream_destroy(struct byte_stream *stream)
{
	if (!stream->is_view)
		buffer_deinit(&stream->window);
	stream->destroy(stream);
}
