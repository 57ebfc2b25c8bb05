// The contents of a file that was packed whole, with gzip, zstd or xz.
#pragma once

#include "ingest/header/recording.h"
#include "ingest/source/byte_stream.h"

// Replaces `stream` by one that unpacks it. Bytes that are not packed pass as they are. Damage
// ends the stream early, with a warning.
struct error *packed_stream_open(const struct recording *recording, struct byte_stream **stream);
