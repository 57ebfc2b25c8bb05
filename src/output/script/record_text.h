// Records other than samples, in the words that perf uses for them.
#pragma once

#include "base/buffer.h"
#include "ingest/format/record.h"

// As in "PERF_RECORD_COMM exec: ls:7/7", without a line end. For a type whose fields are not
// decoded, or a record that is too short for them, just the name.
void record_text_append(struct buffer *out, const struct record *record);
