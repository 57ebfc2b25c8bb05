// Walks the records of a stream, past any damage, and brings them into our byte order.
// Threads: one at a time.
#pragma once

#include "ingest/header/recording.h"
#include "ingest/source/byte_stream.h"
#include "ingest/source/gaps.h"

struct record_reader {
	const struct recording *recording;
	struct byte_stream *stream;
	struct gap_log *gaps;
	// It waits for the next header, to see that a record's size is right.
	bool looks_ahead;
	bool is_in_gap; // The next byte starts no record.
};

// Gives the whole record at the head of the stream, which the caller must then consume or keep;
// NULL if there is none for now.
struct error *record_reader_next(struct record_reader *reader, const struct record **ret);
