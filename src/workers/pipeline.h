// The pipeline feeds a recording's chunks to the pool. It knows no output: a sink does.
#pragma once

#include "base/buffer.h"
#include "base/threads/deadline.h"
#include "ingest/ingest.h"

struct sink {
	enum chunk_order order;
	// Runs on many workers at once, each with a chunk of its own. `worker` is below
	// pool_size(), and no other call has it meanwhile, but it is not tied to a thread. `out` is
	// empty, and is NULL if the sink has no `write`.
	void (*consume)(struct sink *sink, unsigned worker, const struct chunk *chunk,
			struct buffer *out);
	// Optional. Gets what `consume` put out, one call at a time, in the order of the chunks.
	// An error ends the run.
	struct error *(*write)(struct sink *sink, const struct buffer *out);
	// Optional. Does a little of what would be left for after the run, while the worker waits
	// for a file to be unpacked. Returns whether there is more.
	bool (*work_ahead)(struct sink *sink, unsigned worker);
	// Optional. Runs last, if all went well, while the ingest and its thread names still exist.
	void (*finish)(struct sink *sink, const struct ingest *ingest);
};

// Called often, by one worker at a time. `total` is 0 if unknown.
struct progress {
	void (*report)(struct progress *progress, uint64_t done, uint64_t total);
};

// Uses up the recording's records. `progress` may be NULL.
struct error *pipeline_run(struct recording *recording, struct sink *sink,
			   struct progress *progress);

// The same in steps. Between two steps the pipeline *stands*: the pool is free, and so are the sink
// and the ingest. Stops change nothing of what the sink gets in the end.
struct pipeline;

struct pipeline *pipeline_create(struct recording *recording, struct sink *sink,
				 struct progress *progress);
void pipeline_destroy(struct pipeline *pipeline);
DEFINE_SCOPED(struct pipeline, pipeline_destroy)

// Goes on to the end, or stops soon after `deadline`. It reads at least one segment, or all that a
// pipe holds. After an error, the pipeline can only be destroyed. The sink's `finish` is not
// called.
struct error *pipeline_advance(struct pipeline *pipeline, int64_t deadline);
bool pipeline_has_ended(const struct pipeline *pipeline);
// See ingest_catch_up(). The next advance consumes the chunks.
void pipeline_catch_up(struct pipeline *pipeline);
// False if the stop has left chunks for later.
bool pipeline_is_drained(const struct pipeline *pipeline);
struct ingest *pipeline_ingest(const struct pipeline *pipeline);
// Plays out the end of the recording as if it were cut here: `sink` consumes the records that still
// wait for later rounds, in no order and without output, and finishes. The pipeline's own sink gets
// those records all the same, in their turn.
void pipeline_peek(struct pipeline *pipeline, struct sink *sink);
