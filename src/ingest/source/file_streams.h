// The streams that read from a descriptor, and from a mapped file.
#pragma once

#include "ingest/source/byte_stream.h"

// Reads from where `fd` stands, and closes it in the end.
struct byte_stream *byte_stream_from_fd(int fd);
// For such a stream on a pipe: from now on, input_end_request() ends it.
void byte_stream_heed_input_end(struct byte_stream *stream);
// Reads the `size` bytes at `offset`. Takes a reference to the file.
struct byte_stream *byte_stream_from_file(GMappedFile *file, uint64_t offset, uint64_t size);
// The same as a view, which copies nothing.
struct byte_stream *byte_stream_view_file(GMappedFile *file, uint64_t offset, uint64_t size);
