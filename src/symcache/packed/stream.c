#include "symcache/packed/stream.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "base/pages.h"

#define WANTS_DICTIONARY 0x20
#define ROOM_FOR_A_PIECE ((size_t)440 << 10)

bool stream_unwrap(struct stream *stream)
{
	struct cursor c = cursor_from(stream->bytes, 0);
	uint8_t method = cursor_u8(&c), flags = cursor_u8(&c);
	stream->bytes = cursor_bytes(&c, cursor_left(&c) - sizeof(stream->adler));
	uint32_t adler = cursor_u32(&c);
	stream->adler = GUINT32_FROM_BE(adler);
	return !c.overrun && (method & 0xf) == Z_DEFLATED && !(flags & WANTS_DICTIONARY);
}

// A fault also maps the pages around it, up to a huge one.
void stream_drop_pages(const struct stream *stream, size_t from, size_t to)
{
	const uint8_t *start = stream->bytes.data + (from - MIN(from, HUGE_PAGE_SIZE));
	const uint8_t *end = stream->bytes.data + MIN(to + HUGE_PAGE_SIZE, stream->bytes.size);
	start -= (uintptr_t)start % (uintptr_t)getpagesize();
	if (stream->is_mapped && start < end)
		madvise((void *)start, (size_t)(end - start), MADV_DONTNEED);
}

uint8_t *inflater_start(struct inflater *inflater, uint64_t position)
{
	inflater->position = position;
	inflater->state = BLOCK_IS_FOLLOWED;
	inflater->out.size = 0;
	buffer_reserve(&inflater->out, ROOM_FOR_A_PIECE);
	inflater->out.size = WINDOW_SIZE;
	return inflater->out.data;
}

void inflater_slide(struct inflater *inflater)
{
	struct buffer *out = &inflater->out;
	memmove(out->data, out->data + out->size - WINDOW_SIZE, WINDOW_SIZE);
	out->size = WINDOW_SIZE;
}

bool inflater_step(struct inflater *inflater, const struct stream *stream)
{
	if (inflater->state != BLOCK_IS_FOLLOWED)
		return false;
	size_t most = WINDOW_SIZE + stream->size;
	inflater->state = inflate_block(stream->bytes, &inflater->position, &inflater->out, most);
	if (inflater->out.size > most)
		inflater->state = BLOCK_DAMAGED;
	return inflater->state != BLOCK_DAMAGED;
}
