// The gzip wrapping of a profile, and the limits that keep a small file from filling the memory.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

bool gzip_is_start(struct bytes start);
// Unpacks what it can of a file's start. Returns the size.
size_t gzip_peek(struct bytes start, uint8_t *out, size_t size);
struct error *gzip_unpack(struct bytes file, struct buffer *out);

// Pieces are packed apart, on any thread, and then joined into the single member that every reader
// of gzip understands.
struct gzip_piece {
	struct buffer packed;
	size_t plain_size;
	uint32_t crc;
};

struct gzip_piece gzip_piece_pack(const struct buffer *plain);
// Frees the pieces. Fails if gzip_unpack() would refuse the result.
struct error *gzip_join(struct gzip_piece *pieces, size_t count, struct buffer *out);
// Makes what gzip_join() has just appended longer by at least `more` bytes, which unpack to
// nothing.
void gzip_pad(struct buffer *out, size_t more);
