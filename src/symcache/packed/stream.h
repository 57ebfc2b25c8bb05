// The deflate stream of a compressed section, and a reader of it.
// Threads: any may share a stream. A reader is for one at a time.
#pragma once

#include "symcache/packed/inflate.h"

struct stream {
	struct bytes bytes; // Borrowed.
	bool is_mapped;	    // From a file, so its pages can be dropped and come back.
	uint64_t size;	    // Once unpacked.
	uint32_t adler;	    // The checksum of that.
	bool has_units;	    // It is a row of them, each after its length,
	bool big_endian;    // in this byte order.
};

// Takes zlib's wrapping off `stream->bytes`. False if it is not that.
bool stream_unwrap(struct stream *stream);
// Keeps the bytes that have been read from adding to the process's memory.
void stream_drop_pages(const struct stream *stream, size_t from, size_t to);

// A zeroed one can be started. Its user frees `out`.
struct inflater {
	uint64_t position;
	enum block_end state; // Of the latest block.
	struct buffer out;    // A window, then the output.
};

// Returns the window, for the caller to fill.
uint8_t *inflater_start(struct inflater *inflater, uint64_t position);
// Drops the output, but for what further blocks may refer to.
void inflater_slide(struct inflater *inflater);
// Adds a block to the output. False if there is no further one, or the output is too large.
bool inflater_step(struct inflater *inflater, const struct stream *stream);

static inline struct bytes inflater_output(const struct inflater *inflater)
{
	return (struct bytes){ inflater->out.data + WINDOW_SIZE, inflater->out.size - WINDOW_SIZE };
}
