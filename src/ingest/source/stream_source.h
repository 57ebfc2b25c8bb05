// The source for records that cannot be mapped: those of a pipe, and compressed ones. It copies
// whole records into buffers, with compressed ones replaced by what they hold.
#pragma once

#include "ingest/header/recording.h"
#include "ingest/source/byte_stream.h"
#include "ingest/source/source.h"

// Takes the stream; borrows the rest.
struct source *stream_source_create(const struct recording *recording, const char *name,
				    struct byte_stream *stream);
// See stream_copy.h. It must then be read without deadlines.
void stream_source_allow_copy(struct source *source, struct recording *recording);
