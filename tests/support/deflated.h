// Streams from zlib, cut into blocks as a test wants them.
#pragma once

#include "base/cursor.h"
#include "support/test.h"

struct deflation {
	int level, strategy; // zlib's.
	size_t block_size;   // At most, in bytes of input. 0 leaves it to zlib.
};

#define deflated(data, ...) deflate_bytes(data, (struct deflation){ __VA_ARGS__ })
struct bytes deflate_bytes(struct bytes data, struct deflation how);

// Compresses the debug sections of a 64-bit file, where it is.
void deflate_debug_sections(const char *path, size_t block_size);

enum contents {
	ENTRIES, // What a guess gets wrong dies out.
	TEXTS,	 // It never does.
	NOISE,
	RUNS, // Of all short periods.
};

struct bytes made_up_bytes(enum contents kind, size_t size, uint32_t seed);
