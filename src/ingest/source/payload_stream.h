// The bytes inside the compressed records of `perf record -z`. All payloads of a file are one zstd
// frame, and the records inside straddle them.
#pragma once

#include "ingest/format/record.h"
#include "ingest/source/byte_stream.h"

struct byte_stream *payload_stream_create(void);
// Call only when the stream has run dry; the record must stay in place until it is dry again.
void payload_stream_feed(struct byte_stream *stream, const struct record *record);
// zstd's reason if a payload was damaged, after which nothing more can be unpacked; else NULL.
const char *payload_stream_failure(const struct byte_stream *stream);

static inline bool record_type_is_compressed(uint32_t type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2;
}
