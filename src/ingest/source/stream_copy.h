// A perf map is whole only when its process has ended, and to believe it takes a pass of its own.
// So once a stream shows generated code, its rest is stored in a temporary file before any of it
// is used. Of the records before that, the file has only those that tell of threads and mappings.
// Threads: the worker that reads the source.
#pragma once

#include "base/buffer.h"
#include "ingest/header/recording.h"

struct stream_copy;

// Sets the recording's `copy`, once that is whole.
struct stream_copy *stream_copy_create(struct recording *recording);
void stream_copy_destroy(struct stream_copy *copy);

// For records that are used at once. Whether they show generated code, in which case it keeps none.
bool stream_copy_note(struct stream_copy *copy, struct bytes records);
// Takes the next of the rest. False if there is no room; then the stream has to go on without it.
bool stream_copy_add(struct stream_copy *copy, struct bytes records);
// After the stream's end.
void stream_copy_finish(struct stream_copy *copy);

// Whether any records that were added have yet to be taken.
bool stream_copy_has_more(const struct stream_copy *copy);
// Appends the oldest such batch.
struct error *stream_copy_take(struct stream_copy *copy, struct buffer *records);
