// In pipe layout the events and features come as records, before the first sample.
#pragma once

#include "ingest/header/recording.h"
#include "ingest/source/byte_stream.h"

// Fills in the recording's events and features with copies. Consumes nothing.
struct error *pipe_header_read(struct recording *recording, struct byte_stream *stream);
