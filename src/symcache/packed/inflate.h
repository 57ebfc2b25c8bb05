// Inflates a deflate stream (RFC 1951) one block at a time, from any block on. That lets threads
// share a stream, and a reader begin in its middle. libdeflate takes only whole streams, and zlib,
// which can do this, is less than half as fast.
// Threads: any. Positions in a stream count bits.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

// How far back a block may refer to what came before it.
#define WINDOW_SIZE ((size_t)32 << 10)

enum block_end {
	BLOCK_DAMAGED,
	BLOCK_IS_FOLLOWED,
	BLOCK_IS_LAST,
};

// Appends the block at `*position` to `out`, which must hold a window, and moves past it. It is
// damage if `out` grows well beyond `most` bytes.
enum block_end inflate_block(struct bytes stream, uint64_t *position, struct buffer *out,
			     size_t most);

// Blocks have no sync marker. This gives the first place from `position` on where one with codes of
// its own could start, which is seldom wrong; or `end` if there is none before it.
uint64_t inflate_guess_block(struct bytes stream, uint64_t position, uint64_t end);
